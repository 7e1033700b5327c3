#ifndef SPARSECORE_ENGINE_EXPLAIN_ATTACK_GUIDE_H_
#define SPARSECORE_ENGINE_EXPLAIN_ATTACK_GUIDE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sparsecore {

// A linear model over the network's live embedding rows, which says which attack an event is most
// like and what makes it so. It never decides an alert. Asking the network itself would take a pass
// for each part of the event, just when a storm of alerts leaves no time. Part of the model.
struct AttackGuide {
  static constexpr size_t kMaxAttacks = 127;

  // Normal traffic's, and then one for each of `attacks`.
  size_t columns() const { return attacks.size() + 1; }

  // `slot` is the embedding table's. That of pruned rows holds the biases.
  std::span<const float> row(uint32_t slot) const {
    return {&weights[slot * columns()], columns()};
  }
  std::span<float> row(uint32_t slot) { return {&weights[slot * columns()], columns()}; }

  std::vector<std::string> attacks;  // If there are none, neither are there weights.
  std::vector<float> weights;

  bool operator==(const AttackGuide&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EXPLAIN_ATTACK_GUIDE_H_
