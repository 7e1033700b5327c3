#include "trainer/incremental/memory_update.h"

#include <utility>

#include "absl/container/flat_hash_set.h"

namespace sparsecore {
namespace {

void Apply(const SetUpdate& update, std::vector<Example>& set) {
  std::vector<Example> kept;
  auto dropped = update.dropped.begin();
  for (size_t i = 0; i < set.size(); ++i) {
    if (dropped != update.dropped.end() && *dropped == i) {
      ++dropped;
    } else {
      kept.push_back(std::move(set[i]));
    }
  }
  kept.insert(kept.end(), update.added.begin(), update.added.end());
  set = std::move(kept);
}

}  // namespace

void MemoryUpdate::ApplyTo(Memory& memory) const {
  Apply(replay, memory.replay);
  Apply(guard, memory.guard);
}

SetUpdate PlanUpdate(const std::vector<Example>& set, const Selection& arrivals, Quota quota,
                     Random& random) {
  Selection benign_feedback;
  Selection others;
  for (const Selection& part : {SelectAll(set), arrivals}) {
    for (const Example* example : part) {
      const bool benign = example->feedback_id != 0 && !example->is_attack();
      (benign ? benign_feedback : others).push_back(example);
    }
  }
  benign_feedback = BalancedSample(benign_feedback, {.normal = quota.normal / 2}, random);
  quota.normal -= benign_feedback.size();
  others = BalancedSample(others, quota, random);
  absl::flat_hash_set<const Example*> kept(others.begin(), others.end());
  kept.insert(benign_feedback.begin(), benign_feedback.end());

  SetUpdate update;
  for (size_t i = 0; i < set.size(); ++i) {
    if (!kept.contains(&set[i])) update.dropped.push_back(i);
  }
  for (const Example* example : arrivals) {
    if (kept.contains(example)) update.added.push_back(*example);
  }
  return update;
}

}  // namespace sparsecore
