#ifndef SPARSECORE_ENGINE_MODEL_MODEL_H_
#define SPARSECORE_ENGINE_MODEL_MODEL_H_

#include "engine/events/parser_settings.h"
#include "engine/features/feature_space.h"
#include "engine/model/weights.h"

namespace sparsecore {

// Everything that decides an event's score. Once trained it is only shared as const.
struct Model {
  ParserSettings parser;
  FeatureSpace features;
  Weights weights;
  float threshold = 0.5F;  // A score at or above it is an alert.
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_MODEL_MODEL_H_
