#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/base/random.h"
#include "rocksdb/env.h"
#include "rocksdb/write_batch.h"
#include "server/alerts/alert_pipeline.h"
#include "server/alerts/event_journal.h"
#include "server/store/records.h"
#include "tests/support/eventually.h"
#include "tests/support/metric_value.h"
#include "tests/support/plant_data.h"
#include "tests/support/small_disk.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace sparsecore {
namespace {

using absl::StatusCode;

Record LineOf(absl::string_view text) {
  Record record;
  record.Add(kRawLineField, text);
  return record;
}

TEST(EventIdTest, SurvivesItsTextInAnyCaseAndNothingElseIsTakenForOne) {
  const EventId id = {1'767'000'000'123, 0xab, 0x1f};
  EXPECT_EQ(id.ToString(), "19b6968467b-0000000000ab-1f");
  EXPECT_TRUE(EventId::Parse(" 19B6968467B-0000000000AB-1F\r\n").value() == id);
  for (const char* text : {"", "7", "1-2-3", "19b6968467b-0000000000ab", "0x1-0000000000ab-1f",
                           "19b6968467b-0000000000ab-1f-2", "\xff-0000000000ab-1f"}) {
    EXPECT_THAT(EventId::Parse(text), FailsWith(StatusCode::kInvalidArgument, "--ids")) << text;
  }
}

TEST(EventRingTest, HoldsTheLatestEventsIntactWhateverTheirSizes) {
  constexpr size_t kBytes = 20'000;
  Random random(1);
  EventRing ring(kBytes, 7);
  std::vector<std::pair<EventId, Record>> added;
  for (int index = 0; index < 2000; ++index) {
    const size_t size = random.Below(index / 200 % 2 == 0 ? 20 : 3000);
    const Record record = LineOf(std::string(size, static_cast<char>(random.Next())));
    ScoredBatch batch;
    batch.Add(record, {});
    ring.Add(batch, absl::UnixEpoch());
    added.emplace_back(batch.outcome(0).id, record);

    size_t held = 0;
    size_t held_bytes = 0;
    for (auto event = added.rbegin(); event != added.rend(); ++event, ++held) {
      const std::optional<ScoredEvent> found = ring.Find(event->first);
      if (!found) break;
      ASSERT_TRUE(found->record == event->second) << index;
      held_bytes += found->record.byte_size();
    }
    ASSERT_EQ(held, ring.size());
    ASSERT_GE(held, std::min<size_t>(added.size(), 4));
    ASSERT_LE(held_bytes, kBytes);
  }
}

class JournalTest : public testing::Test {
 protected:
  JournalTest() { Restart({}); }

  void Restart(const AlertOptions& options, size_t recent_bytes = 1 << 20) {
    StopServer();
    alerts_ = AlertPipeline::Start(options, {}, *database_, ++run_, clock_).value();
    journal_ = std::make_unique<EventJournal>(*database_, *alerts_, recent_bytes, run_);
  }

  void StopServer() {
    journal_ = std::make_unique<EventJournal>(*database_);
    alerts_.reset();
  }

  // As a worker does.
  ScoredEvent Add(const Record& record, bool alert, const Snapshot& snapshot = {}) {
    ScoredBatch batch;
    batch.Add(record, snapshot);
    batch.outcome(0) = {.score = 0.25F, .model_version = 3, .alert = alert};
    journal_->Add(batch, clock_());
    const EventId id = batch.outcome(0).id;
    if (alert) {
      std::vector<Alert> one = {{.id = id, .record = record, .snapshot = snapshot}};
      one[0].result.set_score(0.25F);
      one[0].result.set_model_version(3);
      alerts_->Add(one);
    }
    return {id.ToString(), record, snapshot, 0.25F, alert, 3, id.time()};
  }

  std::string AddAlert(size_t bytes = 10) { return Add(LineOf(std::string(bytes, 'x')), true).id; }

  std::vector<std::string> Listed(size_t limit = 1000, absl::string_view before = "") {
    std::vector<std::string> ids;
    AlertQuery query = {.limit = limit};
    if (!before.empty()) query.before = EventId::Parse(before).value();
    const std::vector<Alert> alerts = journal_->ListAlerts(query).value().alerts;
    ids.reserve(alerts.size());
    for (const Alert& alert : alerts) ids.push_back(alert.id.ToString());
    return ids;
  }

  const TempDir dir_;
  const std::shared_ptr<SmallDisk> disk_ = std::make_shared<SmallDisk>();
  const std::unique_ptr<rocksdb::Env> env_ = rocksdb::NewCompositeEnv(disk_);
  const std::unique_ptr<Database> database_ =
      Database::Open(dir_.Path("store"), Database::Mode::kCreate, env_.get()).value();
  std::atomic<int> minutes_ = 0;
  uint64_t run_ = 0;
  const Clock clock_ = [this] {
    return absl::FromUnixSeconds(1'700'000'000) + absl::Minutes(minutes_.load());
  };
  std::unique_ptr<AlertPipeline> alerts_;
  std::unique_ptr<EventJournal> journal_;
};

TEST_F(JournalTest, EveryEventIsFoundWithItsHistoryAndAlertsAlsoWithNoServer) {
  std::vector<ScoredEvent> events;
  for (Example& example : PlantExamples(300, {.attack_rate = 0.2})) {
    if (events.size() % 2 == 0) example.record.set_time_micros(-1);
    example.record.Add("\xff", absl::string_view("\0", 1));
    events.push_back(Add(example.record, example.is_attack(), example.history));
  }
  for (const ScoredEvent& event : events) EXPECT_TRUE(journal_->Find(event.id).value() == event);

  StopServer();
  ASSERT_FALSE(Listed().empty());
  for (const ScoredEvent& event : events) {
    if (event.alert) {
      EXPECT_TRUE(journal_->Find(event.id).value() == event);
    } else {
      EXPECT_THAT(journal_->Find(event.id), FailsWith(StatusCode::kNotFound, "use --server"));
    }
  }
}

TEST_F(JournalTest, AnIdFromBeforeARestartNeverNamesALaterEventEvenIfTheClockStandsStill) {
  const std::string before = Add(LineOf("first"), false).id;
  Restart({});
  EXPECT_NE(Add(LineOf("second"), false).id, before);
  EXPECT_THAT(journal_->Find(before), FailsWith(StatusCode::kNotFound, "before a restart"));
}

TEST_F(JournalTest, NewEventsPushOutQuietOnesButNotAlerts) {
  Restart({}, /*recent_bytes=*/10'000);
  const std::string quiet = Add(LineOf("quiet"), false).id;
  const std::string alert = AddAlert();
  const std::string huge_alert = AddAlert(100'000);
  for (int index = 0; index < 100; ++index) Add(LineOf("later"), false);
  EXPECT_THAT(journal_->Find(quiet), FailsWith(StatusCode::kNotFound, "--recent-megabytes"));
  EXPECT_THAT(journal_->Find(quiet), FailsWith(StatusCode::kNotFound, "send the event itself"));
  EXPECT_OK(journal_->Find(alert));
  EXPECT_OK(journal_->Find(huge_alert));
}

TEST_F(JournalTest, ReplayedEventsPushOutNoLiveOne) {
  Restart({}, /*recent_bytes=*/10'000);
  const std::string live = Add(LineOf("quiet"), false).id;
  ScoredBatch replayed;
  for (int index = 0; index < 1000; ++index) replayed.Add(LineOf("replayed"), {});
  journal_->AddReplayed(replayed, clock_());

  EXPECT_OK(journal_->Find(live));
  EXPECT_OK(journal_->Find(replayed.outcome(999).id.ToString()));
}

TEST_F(JournalTest, ListsAlertsLatestFirstAPageAtATime) {
  const std::string first = AddAlert();
  const std::string second = AddAlert();
  Restart({});
  ++minutes_;
  const std::string third = AddAlert();
  EXPECT_THAT(Listed(2), testing::ElementsAre(third, second));
  EXPECT_THAT(Listed(2, second), testing::ElementsAre(first));
}

TEST_F(JournalTest, AlertsGoAtTheirAgeButOnlyAServerDeletesThem) {
  const std::string old = AddAlert();
  minutes_ = 2;
  const std::string newer = AddAlert();
  StopServer();
  minutes_ = 31;
  EXPECT_THAT(Listed(), testing::ElementsAre(newer, old));

  Restart({.days = 30.0 / (24 * 60)});
  const std::string newest = AddAlert();
  EXPECT_THAT(Listed(), testing::ElementsAre(newest, newer));
}

TEST_F(JournalTest, AClockThatJumpsDeletesNoAlertEvenAcrossARestart) {
  constexpr int kJump = 31 * 24 * 60;
  AddAlert();
  size_t added = 1;
  for (const int jump : {kJump, -kJump}) {
    minutes_ = jump;
    AddAlert();
    alerts_->Sync();
    Restart({});
    alerts_->Sync();
    minutes_ = 0;
    EXPECT_EQ(Listed().size(), ++added);
  }
}

TEST_F(JournalTest, TheRetentionClockCatchesUpWithAClockThatStaysAhead) {
  StopServer();
  const absl::Duration day = absl::Hours(24);
  const absl::Time start = clock_();
  RetentionClock clock = RetentionClock::Open(*database_, 30 * day, start).value();
  clock.Advance(start + 41 * day, day);
  EXPECT_EQ(clock.cutoff(), start - 28 * day);
  clock.Advance(start + 80 * day, 39 * day);
  clock.Advance(start + 80 * day, absl::ZeroDuration());
  EXPECT_EQ(clock.cutoff(), start + 50 * day);

  clock.Advance(start + 9000 * day, 29 * day);
  EXPECT_EQ(clock.cutoff(), start + 108 * day);
  clock.Advance(start + 9002 * day, 2 * day);
  EXPECT_EQ(clock.cutoff(), start + 8972 * day);

  clock.Advance(start, day);
  clock.Advance(start + 29 * day, 29 * day);
  EXPECT_EQ(clock.cutoff(), absl::InfinitePast());
  clock.Advance(start + 30 * day, day);
  EXPECT_EQ(clock.cutoff(), start);
}

TEST_F(JournalTest, AFullQueueSlowsItsSenderAndDropsNothing) {
  Restart({.queue_bytes = 1});
  for (int index = 0; index < 50; ++index) AddAlert();
  EXPECT_EQ(Listed().size(), 50);
}

TEST_F(JournalTest, FindingsFromAFullDiskAreStoredOnceThereIsRoom) {
  disk_->room = 0;
  for (int index = 0; index < 114; ++index) {
    std::vector<Alert> one = {{.id = EventId::FirstAt(clock_()), .source = std::to_string(index)}};
    alerts_->Add(one);
    alerts_->Sync();
  }
  disk_->room = SIZE_MAX;
  const auto stored = [this] {
    return ReadMessages<v1::Finding>(*database_, kFindingPrefix)->size();
  };
  EXPECT_TRUE(Eventually([&] { return stored() == 114; }));
}

TEST_F(JournalTest, RepeatsThatACrashInterruptsBecomeAFindingAtTheNextStart) {
  for (int index = 0; index < 10; ++index) AddAlert();
  alerts_->Sync();
  std::filesystem::copy(dir_.Path("store"), dir_.Path("crashed"));
  const auto crashed = Database::Open(dir_.Path("crashed"), Database::Mode::kReadWrite).value();
  for (int start = 0; start < 2; ++start) {
    ASSERT_OK(AlertPipeline::Start({}, {}, *crashed, 9, clock_));
  }
  const auto findings = ReadMessages<v1::Finding>(*crashed, kFindingPrefix).value();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[1].count(), 9);
  EXPECT_EQ(findings[1].event_ids_size(), 9);
}

TEST_F(JournalTest, AFindingThatAnOutputStillNeedsIsNotDeletedForItsAge) {
  StopServer();
  std::atomic<bool> down = true;
  const auto send = [&](auto) { return down ? absl::UnavailableError("down") : absl::OkStatus(); };
  const auto pipeline =
      AlertPipeline::Start({.days = 0}, {.primary = send}, *database_, 1, clock_).value();
  std::vector<Alert> one(1);
  pipeline->Add(one);
  pipeline->Sync();
  const auto stored = [this] {
    return ReadMessages<v1::Finding>(*database_, kFindingPrefix)->size();
  };
  EXPECT_EQ(stored(), 1);
  down = false;
  EXPECT_TRUE(Eventually([&] { return stored() == 0; }));
}

TEST_F(JournalTest, TheOldestAlertsGoFirstAndTheSizeLimitHoldsAcrossRestarts) {
  std::vector<std::string> added;
  for (int round = 0; round < 3; ++round) {
    Restart({.megabytes = 0.1});
    ++minutes_;
    for (int index = 0; index < 60; ++index) added.insert(added.begin(), AddAlert(900));
  }
  const std::vector<std::string> kept = Listed();
  // There is room for 100 such events, and the context of the last finding takes its part.
  EXPECT_NEAR(static_cast<double>(kept.size()), 85, 5);
  EXPECT_GT(MetricOf(*alerts_, "journal_alert_bytes"), 95'000);
  added.resize(kept.size());
  EXPECT_EQ(kept, added);
  EXPECT_LE(MetricOf(*alerts_, "journal_alert_bytes"), 100'000);
}

TEST_F(JournalTest, ALowerLimitClearsABacklogOfAnyLength) {
  for (int index = 0; index < 10'000; ++index) AddAlert();
  Restart({.megabytes = 0});
  AddAlert();
  EXPECT_THAT(Listed(), testing::IsEmpty());
  EXPECT_EQ(MetricOf(*alerts_, "journal_alert_bytes"), 0);
}

TEST_F(JournalTest, AFullDiskDropsWhatCannotWaitAndTheRestIsWrittenOnceThereIsRoom) {
  Restart({.unstored_bytes = 10'000});
  disk_->room = 0;
  const std::string first = AddAlert();
  EXPECT_THAT(Listed(), testing::IsEmpty());
  for (int index = 0; index < 99; ++index) {
    EXPECT_OK(journal_->Find(AddAlert(1000)));
    alerts_->Sync();
  }
  EXPECT_GT(MetricOf(*alerts_, "journal_failed_writes_total"), 0);
  const double kept = 100 - MetricOf(*alerts_, R"(journal_alerts_total{outcome="dropped"})");
  EXPECT_THAT(kept, testing::AllOf(testing::Ge(5), testing::Le(10)));

  disk_->room = SIZE_MAX;
  EXPECT_TRUE(Eventually(
      [&] { return MetricOf(*alerts_, R"(journal_alerts_total{outcome="written"})") == kept; }));
  EXPECT_EQ(Listed().size(), kept);
  EXPECT_EQ(Listed().back(), first);
}

TEST_F(JournalTest, ADamagedAlertIsAnError) {
  const std::string id = AddAlert();
  StopServer();
  rocksdb::WriteBatch batch;
  ASSERT_OK(database_->Walk("alert/", "alert0", Database::Order::kRising,
                            [&](absl::string_view key, absl::string_view /*value*/) {
                              return batch.Put(std::string(key), "\xff\xff").ok();
                            }));
  ASSERT_OK(database_->Commit(batch));
  EXPECT_THAT(journal_->Find(id), FailsWith(StatusCode::kDataLoss, "damaged"));
}

TEST_F(JournalTest, ThreadsThatAddAndFindAtOnceLoseNoAlertAndShareNoId) {
  Restart({}, /*recent_bytes=*/10'000);
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([this] {
        for (int index = 0; index < 200; ++index) EXPECT_OK(journal_->Find(AddAlert(index)));
      });
    }
  }
  const std::vector<std::string> ids = Listed();
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 800);
}

}  // namespace
}  // namespace sparsecore
