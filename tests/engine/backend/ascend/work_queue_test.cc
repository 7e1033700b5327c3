#include "engine/backend/ascend/card/work_queue.h"

#include <future>
#include <thread>

#include "absl/time/clock.h"
#include "engine/backend/ascend/card/session.h"
#include "tests/support/eventually.h"
#include "tests/support/status_matchers.h"

namespace sparsecore::ascend {
namespace {

WorkQueue::Work OneEvent(Resident& model, uint32_t tokens, std::optional<size_t> worker = {}) {
  return {&model, {.events = 64}, {Tile{.starts = {0, tokens}}}, worker};
}

TEST(WorkQueueTest, ABatchJoinsTheCallersOfOneModelAndAWarmUpGoesAloneToItsWorker) {
  WorkQueue queue;
  Resident models[2];
  // Each event's logit is to be its number of tokens.
  const auto call = [&](Resident& model, uint32_t tokens, std::optional<size_t> worker = {}) {
    const size_t before = queue.waiting();
    auto result = std::async(std::launch::async, [&queue, &model, tokens, worker] {
      float logit = 0;
      EXPECT_OK(queue.Run(OneEvent(model, tokens, worker), {&logit, 1}, absl::Hours(1)));
      return logit;
    });
    EXPECT_TRUE(Eventually([&] { return queue.waiting() > before; }));
    return result;
  };
  std::future<float> results[] = {call(models[0], 1), call(models[0], 2, 1), call(models[0], 3),
                                  call(models[1], 4), call(models[1], 5, 0)};

  const auto serve = [&](size_t worker) {
    const WorkQueue::Batch batch = queue.Take(worker, /*wait=*/true);
    std::vector<float> logits;
    logits.reserve(batch.tiles.size());
    for (const Tile* tile : batch.tiles) logits.emplace_back(tile->tokens());
    queue.Complete(batch, logits);
    return logits;
  };
  EXPECT_THAT(serve(0), testing::ElementsAre(1, 3));
  EXPECT_THAT(serve(0), testing::ElementsAre(4));
  EXPECT_THAT(serve(0), testing::ElementsAre(5));
  EXPECT_TRUE(queue.Take(0, /*wait=*/false).empty());
  EXPECT_THAT(serve(1), testing::ElementsAre(2));
  for (int index = 0; index < 5; ++index) EXPECT_EQ(results[index].get(), index + 1);
}

TEST(WorkQueueTest, AJobThatAStuckWorkerHoldsTimesOutWhileAnotherCallerIsServed) {
  WorkQueue queue;
  Resident model;
  const auto call = [&](absl::Duration patience) {
    float logit = 0;
    return queue.Run(OneEvent(model, 1), {&logit, 1}, patience);
  };
  auto stuck = std::async(std::launch::async, call, absl::Milliseconds(100));
  const WorkQueue::Batch held = queue.Take(0, /*wait=*/true);
  std::thread worker([&] {
    for (auto batch = queue.Take(0, /*wait=*/true); !batch.empty();
         batch = queue.Take(0, /*wait=*/true)) {
      queue.Complete(batch, std::vector<float>(batch.tiles.size()));
    }
  });
  const absl::Time give_up = absl::Now() + absl::Minutes(1);
  while (call(absl::Hours(1)).ok() && absl::Now() < give_up) std::this_thread::yield();
  queue.Close(absl::AbortedError("the test gave up"));
  worker.join();
  EXPECT_THAT(stuck.get(), FailsWith(absl::StatusCode::kUnavailable, "finished nothing"));
}

TEST(BackOffTest, DoublesUpToALimitAndStartsAgainAfterLongService) {
  std::vector<int64_t> seconds;
  absl::Duration pause;
  for (const int served : {0, 0, 0, 59, 0, 0, 0, 0, 60, 0}) {
    pause = BackOff().After(pause, absl::Seconds(served));
    seconds.push_back(absl::ToInt64Seconds(pause));
  }
  EXPECT_THAT(seconds, testing::ElementsAre(1, 2, 4, 8, 16, 32, 60, 60, 1, 2));
}

}  // namespace
}  // namespace sparsecore::ascend
