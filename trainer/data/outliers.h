#ifndef SPARSECORE_TRAINER_DATA_OUTLIERS_H_
#define SPARSECORE_TRAINER_DATA_OUTLIERS_H_

#include <cstddef>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"

namespace sparsecore {

// Up to `count` made-up attacks: normal events of `examples` with one to three numbers thrown far
// off, so that the model's baseline finds them unusual. Events with no numbers give none.
//
// Trained on known attacks alone, a classifier calls everything else normal, however odd. These
// teach it where normal ends.
std::vector<Example> MakeOutliers(const Model& model, const Selection& examples, size_t count,
                                  Random& random);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_OUTLIERS_H_
