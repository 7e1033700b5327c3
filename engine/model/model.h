#ifndef SPARSECORE_ENGINE_MODEL_MODEL_H_
#define SPARSECORE_ENGINE_MODEL_MODEL_H_

#include "engine/base/tail_curve.h"
#include "engine/events/parser_settings.h"
#include "engine/explain/attack_guide.h"
#include "engine/features/feature_space.h"
#include "engine/model/neighbours.h"
#include "engine/model/thresholds.h"
#include "engine/model/weights.h"
#include "engine/novelty/baseline.h"

namespace sparsecore {

// Everything that decides an event's result. Once trained it is only shared as const.
struct Model {
  // One that has never seen an attack has no live weight, and gives novelty as its score.
  bool has_classifier() const { return weights.embedding.values.size() > weights.embedding.width; }

  ParserSettings parser;
  FeatureSpace features;
  Weights weights;
  float threshold = 0.5F;   // For the score, unless a budget sets it. See ThresholdsOf().
  TailCurve normal_logits;  // Of the scores of normal events that were held out.
  Neighbours neighbours;
  // The most that strange values add to the network's log-odds. See Assessment::lift.
  float most_lift = 0;
  Baseline baseline;
  AttackGuide guide;

  // The user's choice, which outlasts any one model, and so is not encoded with it.
  AlertBudget budget;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_MODEL_MODEL_H_
