#ifndef SPARSECORE_ENGINE_MODEL_THRESHOLDS_H_
#define SPARSECORE_ENGINE_MODEL_THRESHOLDS_H_

#include <optional>

namespace sparsecore {

struct Model;

// False alerts that the user will put up with, per million normal events.
struct AlertBudget {
  static constexpr double kUsualNovelty = 100;

  // Unset, the score keeps the model's own threshold.
  std::optional<double> total;
  // Novelty's share. Unset, it is kUsualNovelty, or half of a total that is under twice that.
  std::optional<double> novelty;

  bool operator==(const AlertBudget&) const = default;
};

// A value at or above its threshold is an alert. Novelty never reaches 1.
struct Thresholds {
  float score = 0.5F;
  float novelty = 1;
};

// What novelty may spend of `budget`. With no classifier, that is all of a total.
double NoveltyShare(const Model& model, const AlertBudget& budget);

Thresholds ThresholdsOf(const Model& model, const AlertBudget& budget);
Thresholds ThresholdsOf(const Model& model);  // At the model's budget.

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_MODEL_THRESHOLDS_H_
