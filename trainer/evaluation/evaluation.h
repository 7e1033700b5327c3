#ifndef SPARSECORE_TRAINER_EVALUATION_EVALUATION_H_
#define SPARSECORE_TRAINER_EVALUATION_EVALUATION_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace sparsecore {

// A labelled event's score.
struct Outcome {
  float score = 0;
  absl::string_view attack;  // Empty for normal traffic.
};

struct AttackRow {
  std::string name;
  int64_t events = 0;
  int64_t caught = 0;

  double recall() const;
};

// A ratio with nothing to divide by is 0.
struct Evaluation {
  float threshold = 0;
  int64_t normal_events = 0;
  int64_t false_alerts = 0;
  double pr_auc = 0;               // Average precision.
  std::vector<AttackRow> attacks;  // By name.

  int64_t attack_events() const;
  int64_t caught() const;
  double precision() const;
  double recall() const;
  double f1() const;
  double false_alerts_per_million() const;  // Of normal events.
};

Evaluation Evaluate(std::span<const Outcome> outcomes, float threshold);

// The threshold with the best F1, midway between the scores on either side of it.
float BestF1Threshold(std::span<const Outcome> outcomes);

// The threshold with the best recall that alerts on at most `per_million` of the normal events.
float BudgetThreshold(std::span<const Outcome> outcomes, double per_million);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_EVALUATION_EVALUATION_H_
