#ifndef SPARSECORE_TRAINER_EXPLAIN_GUIDE_FITTING_H_
#define SPARSECORE_TRAINER_EXPLAIN_GUIDE_FITTING_H_

#include "engine/base/random.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"

namespace sparsecore {

// Fits a softmax regression to a sample of `examples`, on the rows that `model` has live. Past
// AttackGuide::kMaxAttacks, the rarest attacks are left out.
AttackGuide FitGuide(const Model& model, const Selection& examples, Random& random);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_EXPLAIN_GUIDE_FITTING_H_
