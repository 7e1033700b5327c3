#ifndef SPARSECORE_TRAINER_GATE_STEADY_THRESHOLD_H_
#define SPARSECORE_TRAINER_GATE_STEADY_THRESHOLD_H_

#include <span>

#include "trainer/evaluation/evaluation.h"
#include "trainer/gate/gate.h"

namespace sparsecore {

// Fine-tuning tends to lift or lower all borderline scores a little. This gives the threshold
// nearest to that of `thresholds` that takes that drift out of the candidate's `guard` outcomes, so
// that a round uses little of the limits on false alerts and on old attacks. It moves only so far:
// a candidate that has done real harm still fails the gate.
float SteadyThreshold(std::span<const Outcome> guard, const Thresholds& thresholds,
                      const Evaluation& live, const Evaluation& baseline, const GateLimits& limits);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_GATE_STEADY_THRESHOLD_H_
