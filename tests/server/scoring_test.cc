#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "engine/base/random.h"
#include "server/base/wire_event.h"
#include "server/learning/job_runner.h"
#include "server/learning/surveyor.h"
#include "server/scoring/scoring_worker.h"
#include "tests/support/eventually.h"
#include "tests/support/fake_model.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace sparsecore {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

class ScoringTest : public testing::Test {
 protected:
  struct Call {
    // Encodes the request the first time.
    const WireRequest* Wire() {
      if (!bytes.empty()) return &wire;
      bytes = request.SerializeAsString();
      EXPECT_OK(wire.Read(bytes));
      return &wire;
    }

    v1::ScoreRequest request;
    std::string bytes;
    WireRequest wire;
    v1::ScoreResponse response;
    std::optional<absl::Status> status;  // Unset until it is done.
  };

  ScoringTest() {
    model_.Publish(FakeVersion(1, 3, [this](size_t events) { return on_run_(events); }));
  }

  // Event i comes i squared seconds after the first, so each gap tells which pair it lies between.
  Call& NewCall(int events, const std::string& source = "pump") {
    Call& call = calls_.emplace_back();
    for (int index = 0; index < events; ++index) {
      v1::Event& event = *call.request.add_events();
      event.set_text("pressure high");
      event.set_source(source);
      event.mutable_time()->set_seconds(1'700'000'000 + int64_t{index} * index);
    }
    return call;
  }

  absl::Status Submit(Call& call, ScoreJob job = {}) {
    job.request = call.Wire();
    job.response = &call.response;
    job.done = [&call](const absl::Status& status) {
      EXPECT_FALSE(call.status.has_value());
      call.status = status;
    };
    return queue_.Submit(std::move(job), now_);
  }

  void ScoreAll() {
    ScoringWorker worker(context_, [] {});
    while (worker.ScoreNextBatch()) {
    }
  }

  // The gaps between the last three events of `source`, latest first.
  std::vector<float> LastGaps(const std::string& source) {
    Record probe;
    probe.Add("source", source);
    const auto version = model_.Pin();
    Scorer scorer;
    scorer.Start(*version->loaded, {});
    EXPECT_OK(scorer.Add(probe, live_history_));
    return {scorer.snapshot(0).gaps[1], scorer.snapshot(0).gaps[2]};
  }

  absl::Time now_ = absl::UnixEpoch();
  std::vector<size_t> batches_;
  FakeModel::OnRun on_run_ = [this](size_t events) {
    batches_.push_back(events);
    return absl::OkStatus();
  };
  std::deque<Call> calls_;
  ScoringQueue queue_{
      {.small_job_bytes = 1 << 30, .max_events = 100, .max_bytes = 1 << 20, .batch_events = 8}};
  LiveModel model_;
  History live_history_;
  History scoped_history_;
  ScoringMetrics metrics_;
  const TempDir dir_;
  const StoreAndRegistry store_ =
      StoreAndRegistry::Open({.store = dir_.Path("store"), .mode = Database::Mode::kCreate})
          .value();
  Database& database_ = *store_.database;
  const std::unique_ptr<JobRunner> jobs_ =
      JobRunner::Open({database_, *store_.registry}, {}).value();
  const std::unique_ptr<AlertPipeline> alerts_ =
      AlertPipeline::Start({}, {}, database_, 1, absl::UnixEpoch).value();
  EventJournal journal_{database_, *alerts_, 1 << 20, 1};
  ShadowScorer shadow_{absl::UnixEpoch};
  Surveyor surveyor_{database_, *jobs_, absl::Hours(1), absl::UnixEpoch};
  TrafficMeter traffic_{now_};
  SourceWatch sources_{{}};
  const ScoringContext context_{queue_,
                                model_,
                                live_history_,
                                scoped_history_,
                                journal_,
                                *alerts_,
                                shadow_,
                                surveyor_,
                                nullptr,
                                traffic_,
                                sources_,
                                metrics_,
                                [this] { return now_; }};
};

TEST_F(ScoringTest, ALoneEventIsScoredWithoutWaitingForOthers) {
  Call& call = NewCall(1);
  ASSERT_OK(Submit(call));
  ScoreAll();
  EXPECT_THAT(call.status, Optional(absl::OkStatus()));
  EXPECT_NEAR(call.response.results(0).score(), 0.9526, 1e-4);
  EXPECT_TRUE(call.response.results(0).alert());
  EXPECT_EQ(call.response.results(0).model_version(), 1);
}

TEST_F(ScoringTest, CallsThatWaitTogetherShareABatch) {
  for (const int events : {1, 0, 2, 3, 4}) ASSERT_OK(Submit(NewCall(events)));
  ScoreAll();
  EXPECT_THAT(batches_, ElementsAre(8, 2));
  for (const Call& call : calls_) EXPECT_THAT(call.status, Optional(absl::OkStatus()));
  EXPECT_EQ(queue_.events(), 0);
}

TEST_F(ScoringTest, WorkersShareTheLargerBatchThatACardWouldLike) {
  struct OnACard : FakeModel {
    using FakeModel::FakeModel;
    int full_batch() const override { return 60; }
  };
  LoadedVersion version = FakeVersion(2);
  version.loaded = std::make_shared<OnACard>(0, on_run_);
  model_.Publish(std::move(version));
  ASSERT_OK(Submit(NewCall(80)));
  ScoringWorker worker(
      context_, [] {}, /*workers=*/2);
  while (worker.ScoreNextBatch()) {
  }
  EXPECT_THAT(batches_, ElementsAre(8, 30, 30, 12));
}

TEST_F(ScoringTest, ALargeCallDoesNotHoldUpASmallOne) {
  Call& large = NewCall(80);
  Call& small = NewCall(1);
  ASSERT_OK(Submit(large));
  ASSERT_OK(Submit(small));
  ScoringWorker worker(context_, [] {});
  worker.ScoreNextBatch();
  worker.ScoreNextBatch();
  EXPECT_TRUE(small.status.has_value());
  EXPECT_FALSE(large.status.has_value());
}

TEST_F(ScoringTest, ACallsNextSliceWaitsUntilTheLastHasAdvancedHistory) {
  ASSERT_OK(Submit(NewCall(12)));
  std::vector<ScoringQueue::Slice> first;
  std::vector<ScoringQueue::Slice> second;
  queue_.Take(now_, first);
  queue_.Take(now_, second);
  EXPECT_TRUE(second.empty());
  EXPECT_TRUE(queue_.Release(first));
  queue_.Take(now_, second);
  ASSERT_EQ(second.size(), 1);
  EXPECT_EQ(second[0].begin, 8);
  EXPECT_EQ(second[0].end, 12);
}

TEST_F(ScoringTest, AnotherWorkerHelpsWhileTheModelRunsAndTheCallWaitsForBoth) {
  std::promise<void> running;
  std::promise<void> resume;
  on_run_ = [&](size_t events) {
    if (events == 8) {
      running.set_value();
      resume.get_future().wait();
    }
    return absl::OkStatus();
  };
  Call& call = NewCall(12);
  ASSERT_OK(Submit(call));
  bool called_for_help = false;
  std::thread first(
      [&] { ScoringWorker(context_, [&] { called_for_help = true; }).ScoreNextBatch(); });
  running.get_future().wait();
  ScoreAll();
  EXPECT_TRUE(called_for_help);
  EXPECT_TRUE(call.response.results(11).has_score());
  EXPECT_FALSE(call.status.has_value());
  resume.set_value();
  first.join();
  EXPECT_THAT(call.status, Optional(absl::OkStatus()));
}

TEST_F(ScoringTest, ManyWorkersScoreEveryEventAndKeepEachSourceInOrder) {
  on_run_ = [](size_t) { return absl::OkStatus(); };
  Random random(1);
  for (int index = 0; index < 200; ++index) {
    const int events = 3 + static_cast<int>(random.Below(40));
    ASSERT_OK(Submit(NewCall(events, absl::StrCat("pump", index)), {.sender = ScoreJob::kStream}));
  }
  {
    std::vector<std::jthread> workers(4);
    for (std::jthread& worker : workers) worker = std::jthread([this] { ScoreAll(); });
  }
  for (const Call& call : calls_) {
    EXPECT_THAT(call.status, Optional(absl::OkStatus()));
    for (const v1::ScoreResult& result : call.response.results()) EXPECT_TRUE(result.has_score());
    const int last = call.request.events_size() - 1;
    EXPECT_THAT(LastGaps(call.request.events(0).source()), ElementsAre(2 * last - 1, 2 * last - 3));
  }
}

TEST_F(ScoringTest, AFullQueueRefusesWithoutTouchingHistoryAndThenRecovers) {
  ASSERT_OK(Submit(NewCall(100)));
  Call& refused = NewCall(1, "valve");
  EXPECT_THAT(Submit(refused), FailsWith(StatusCode::kUnavailable, "queue is full"));
  ScoreAll();
  EXPECT_FALSE(refused.status.has_value());
  EXPECT_EQ(live_history_.sources(), 1);
  EXPECT_OK(Submit(refused));
}

TEST_F(ScoringTest, AQueueThatHasFallenBehindRefusesThoughItHasRoom) {
  ASSERT_OK(Submit(NewCall(1)));
  now_ += absl::Milliseconds(400);
  ASSERT_OK(Submit(NewCall(1)));
  now_ += absl::Milliseconds(200);
  EXPECT_THAT(Submit(NewCall(1)), FailsWith(StatusCode::kUnavailable, "queue is full"));
  EXPECT_OK(Submit(NewCall(1), {.sender = ScoreJob::kStream}));
  ScoreAll();
  EXPECT_OK(Submit(NewCall(1)));
}

TEST_F(ScoringTest, UnderALastingOverloadCallsAreRefusedUnreadAndLittleWaits) {
  const auto has_room_after = [this](absl::Duration wait) {
    ScoreAll();
    EXPECT_OK(Submit(NewCall(1)));
    now_ += wait;
    return queue_.CheckRoomForCall(100, now_).ok();
  };
  EXPECT_TRUE(has_room_after(absl::Milliseconds(100)));
  EXPECT_FALSE(has_room_after(absl::Milliseconds(600)));
  EXPECT_FALSE(has_room_after(absl::Milliseconds(100)));
  EXPECT_TRUE(has_room_after(absl::Milliseconds(10)));
  now_ += absl::Seconds(1);
  EXPECT_TRUE(has_room_after(absl::Milliseconds(100)));
}

TEST_F(ScoringTest, ABacklogOfSmallCallsIsKeptSmallButALargeCallShutsNobodyOut) {
  ScoringQueue queue({.small_job_bytes = 1 << 30, .backlog_bytes = 1 << 20});
  Call& large = NewCall(1);
  large.request.mutable_events(0)->set_text(std::string(2 << 20, 'x'));
  ASSERT_OK(queue.Submit({large.Wire(), &large.response}, now_));
  const auto fill = [&] {
    int taken = 0;
    for (; taken < 1000; ++taken) {
      Call& call = NewCall(1);
      if (!queue.Submit({call.Wire(), &call.response}, now_).ok()) break;
    }
    return taken;
  };
  EXPECT_EQ(fill(), 47);  // Of just over 16 KiB, in three quarters of the bound.

  std::vector<ScoringQueue::Slice> batch;
  while (queue.events() > 0) {
    queue.Take(now_, batch);
    queue.Release(batch);
    queue.Complete(absl::OkStatus(), batch);
  }
  EXPECT_EQ(fill(), 63);
}

TEST_F(ScoringTest, TheQueueIsBoundedInBytesButAnEmptyOneTakesAnyCall) {
  Call& large = NewCall(1);
  large.request.mutable_events(0)->set_text(std::string(2 << 20, 'x'));
  ASSERT_OK(Submit(large));
  EXPECT_THAT(Submit(NewCall(1)), FailsWith(StatusCode::kUnavailable, "queue is full"));
  EXPECT_OK(Submit(NewCall(1), {.sender = ScoreJob::kStream}));
}

TEST_F(ScoringTest, StreamsOfLargeRequestsShareOneBudgetAndShutNoSmallCallOut) {
  ScoringQueue queue({.max_stream_bytes = 10 << 20});
  Call& large = NewCall(4);
  for (v1::Event& event : *large.request.mutable_events()) {
    event.set_text(std::string(500'000, 'x'));
  }
  int taken = 0;
  for (int stream = 0; stream < 200; ++stream) {
    taken += queue.Submit({.request = large.Wire(),
                           .response = &large.response,
                           .sender = ScoreJob::kStream},
                          now_)
                     .ok()
                 ? 1
                 : 0;
  }
  EXPECT_EQ(taken, 5);
  EXPECT_OK(queue.Submit(
      {.request = large.Wire(), .response = &large.response, .sender = ScoreJob::kIntake}, now_));

  now_ += absl::Minutes(1);
  Call& small = NewCall(1);
  ASSERT_OK(queue.Submit({small.Wire(), &small.response}, now_));
  std::vector<ScoringQueue::Slice> batch;
  queue.Take(now_, batch);
  ASSERT_EQ(batch.size(), 1);
  EXPECT_EQ(batch[0].end, 3) << "a mebibyte, and no more, before the other lane's turn";
  queue.Take(now_, batch);
  EXPECT_EQ(batch.at(0).entry->job.request, small.Wire());
}

TEST_F(ScoringTest, AnExpiredCallIsNotScoredAndLeavesNoHistory) {
  Call& call = NewCall(20);
  ASSERT_OK(Submit(call, {.deadline = now_ + absl::Seconds(1)}));
  now_ += absl::Seconds(2);
  ScoreAll();
  EXPECT_THAT(call.status, Optional(FailsWith(StatusCode::kDeadlineExceeded, "deadline")));
  EXPECT_THAT(batches_, ElementsAre());
  EXPECT_EQ(live_history_.sources(), 0);
  EXPECT_EQ(queue_.events(), 0);
}

TEST_F(ScoringTest, ClosingRefusesNewCallsAndGivesTheRestUntilItsDeadline) {
  Call& quick = NewCall(8);
  Call& slow = NewCall(20);
  ASSERT_OK(Submit(quick));
  ASSERT_OK(Submit(slow));
  queue_.Close(now_ + absl::Seconds(2));
  EXPECT_EQ(Submit(NewCall(1)), ShuttingDownError());
  on_run_ = [this](size_t) {
    now_ += absl::Seconds(1);
    return absl::OkStatus();
  };
  ScoreAll();
  EXPECT_THAT(quick.status, Optional(absl::OkStatus()));
  EXPECT_THAT(slow.status, Optional(ShuttingDownError()));
}

TEST_F(ScoringTest, ABadEventGetsItsOwnErrorAndTheRestAreScored) {
  Call& call = NewCall(3);
  call.request.mutable_events(1)->clear_time();
  v1::Event::Field& field = *call.request.mutable_events(1)->add_fields();
  field.set_name("time");
  field.set_value("soon");
  ASSERT_OK(Submit(call));
  ScoreAll();
  EXPECT_THAT(call.response.results(1).error(), HasSubstr("soon"));
  EXPECT_FALSE(call.response.results(1).has_score());
  EXPECT_TRUE(call.response.results(0).has_score() && call.response.results(2).has_score());
}

TEST_F(ScoringTest, EachIdLeadsToItsOwnEventAndHistoryPastABadOne) {
  Call& call = NewCall(4);
  call.request.mutable_events(1)->set_source(std::string(5000, 'x'));
  ASSERT_OK(Submit(call));
  ScoreAll();
  EXPECT_EQ(call.response.results(1).id(), "");
  int depth = 0;
  for (const int index : {0, 2, 3}) {
    ASSERT_OK_AND_ASSIGN(const ScoredEvent found, journal_.Find(call.response.results(index).id()));
    Record sent;
    ToRecord(call.wire.events[index], {}, sent);
    EXPECT_TRUE(found.record == sent);
    EXPECT_EQ(found.snapshot.depth, depth++);
    EXPECT_EQ(found.score, call.response.results(index).score());
  }
}

TEST_F(ScoringTest, SmallEventsCountForTheMemoryOfTheirResults) {
  ScoringQueue queue({.small_job_bytes = 1 << 30, .max_bytes = 1 << 20});
  Call& first = NewCall(1);
  ASSERT_OK(queue.Submit({first.Wire(), &first.response}, now_));
  Call& call = NewCall(0);
  for (int index = 0; index < 10'000; ++index) call.request.add_events();
  EXPECT_THAT(queue.Submit({call.Wire(), &call.response}, now_),
              FailsWith(StatusCode::kUnavailable, "queue is full"));
}

TEST_F(ScoringTest, AFailingModelFailsTheCall) {
  on_run_ = [](size_t) { return absl::InternalError("device lost"); };
  Call& call = NewCall(20);
  ASSERT_OK(Submit(call));
  ScoreAll();
  EXPECT_THAT(call.status, Optional(absl::InternalError("device lost")));
  EXPECT_EQ(queue_.events(), 0);
}

TEST_F(ScoringTest, AScopedCallLeavesLiveHistoryAlone) {
  Call& call = NewCall(3);
  call.request.set_history_scope(7);
  ASSERT_OK(Submit(call));
  ScoreAll();
  EXPECT_EQ(live_history_.sources(), 0);
  EXPECT_EQ(scoped_history_.sources(), 1);
}

TEST_F(ScoringTest, AnAlertCarriesItsSourceTimeScopeAndResultToTheStore) {
  Call& call = NewCall(1, "plc7");
  call.request.set_history_scope(7);
  call.request.mutable_events(0)->mutable_time()->set_nanos(123'456'000);
  ASSERT_OK(Submit(call));
  ScoreAll();

  const Alert alert = journal_.ListAlerts({.limit = 1}).value().alerts.at(0);
  const absl::Time time = absl::FromUnixMicros(1'700'000'000'123'456);
  EXPECT_EQ(alert.source, "plc7");
  EXPECT_EQ(alert.scope, 7);
  EXPECT_EQ(alert.event_time, time);
  EXPECT_EQ(alert.record.time_micros(), absl::ToUnixMicros(time));
  EXPECT_EQ(alert.result.SerializeAsString(), call.response.results(0).SerializeAsString());
}

TEST_F(ScoringTest, APoolLosesNoJobAndRunsNoMoreWorkersThanItHas) {
  std::atomic<int> running = 0;
  on_run_ = [&](size_t) {
    EXPECT_LE(++running, 2);
    std::this_thread::yield();
    --running;
    return absl::OkStatus();
  };
  WorkerPool pool(context_, 2);
  const auto send = [&](Call* call, bool works) {
    for (int round = 0; round < 200; ++round) {
      const auto done = std::make_shared<std::promise<void>>();
      std::future<void> scored = done->get_future();
      ASSERT_OK(queue_.Submit({.request = call->Wire(),
                               .response = &call->response,
                               .done = [done](const absl::Status&) { done->set_value(); }},
                              now_));
      works ? pool.Work([] {}) : pool.Wake();
      ASSERT_EQ(scored.wait_for(std::chrono::minutes(1)), std::future_status::ready);
    }
  };
  const std::jthread senders[] = {
      std::jthread(send, &NewCall(1), true), std::jthread(send, &NewCall(20), true),
      std::jthread(send, &NewCall(3), true), std::jthread(send, &NewCall(9), false)};
}

TEST(LiveModelTest, APinnedVersionOutlivesItsReplacementAndIsFreedByThePublisher) {
  std::thread::id freed_on;
  std::shared_ptr<void> watch(nullptr, [&](void*) { freed_on = std::this_thread::get_id(); });
  LiveModel live;
  live.Publish(FakeVersion(1, 0, [watch = std::move(watch)](size_t) { return absl::OkStatus(); }));

  std::shared_ptr<const LoadedVersion> pin = live.Pin();
  std::thread publisher([&] { live.Publish(FakeVersion(2)); });
  const std::thread::id publisher_id = publisher.get_id();
  EXPECT_TRUE(Eventually([&] { return live.Pin()->info.version() == 2; }));
  EXPECT_EQ(pin->info.version(), 1);
  EXPECT_EQ(freed_on, std::thread::id());
  pin.reset();
  publisher.join();
  EXPECT_EQ(freed_on, publisher_id);
}

}  // namespace
}  // namespace sparsecore
