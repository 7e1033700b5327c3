#include "trainer/incremental/memory_update.h"

#include <algorithm>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace sparsecore {
namespace {

TEST(MemoryUpdateTest, StaysBoundedAndBalancedOverManyRounds) {
  constexpr Quota kQuota = {.normal = 100, .attacks = 60};
  Random random(7);
  Memory memory{.replay = std::vector<Example>(kQuota.normal)};
  for (size_t round = 1; round <= 12; ++round) {
    std::vector<Example> feedback(40, {.attack = std::to_string(round), .feedback_id = round});
    feedback.insert(feedback.end(), 10, {.feedback_id = round});
    MemoryUpdate{.replay = PlanUpdate(memory.replay, SelectAll(feedback), kQuota, random)}.ApplyTo(
        memory);

    const auto groups = GroupByAttack(SelectAll(memory.replay));
    ASSERT_EQ(groups.size(), round + 1);
    EXPECT_LE(memory.replay.size(), kQuota.normal + kQuota.attacks);
    for (const auto& [name, group] : groups) {
      EXPECT_GE(group.size(), name.empty() ? kQuota.normal : std::min<size_t>(40, 60 / round));
    }
    const auto is_feedback = [](const Example* example) { return example->feedback_id != 0; };
    EXPECT_EQ(std::ranges::count_if(groups.at(""), is_feedback), std::min<size_t>(10 * round, 50));
  }
}

}  // namespace
}  // namespace sparsecore
