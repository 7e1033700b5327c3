#include "engine/features/state/entity_state.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "engine/base/random.h"
#include "engine/events/parser/event_parser.h"
#include "engine/features/state/session_tracker.h"
#include "tests/support/status_matchers.h"
#include "tests/support/timed_log.h"

namespace sparsecore {
namespace {

class EntityStateTest : public testing::Test {
 protected:
  Signals Advance(double seconds, const std::string& source, double level = 1, uint64_t scope = 0) {
    TimedLog log;
    log.Add(seconds, source, absl::StrCat(R"("level":)", level));
    EXPECT_OK(parser_.Parse(log.Records()[0], settings_, event_));
    event_.feed = feed_;
    tokenised_.Read(event_, settings_);
    Signals signals;
    state_->Advance(event_, tokenised_, scope, signals);
    return signals;
  }

  ParserSettings settings_;
  EventParser parser_;
  Feed feed_;
  Event event_;
  TokenisedEvent tokenised_;
  std::unique_ptr<EntityState> state_ = std::make_unique<EntityState>();
};

TEST_F(EntityStateTest, CountsRunOnEventTimeAndALateEventDisturbsNothing) {
  for (int second = 0; second < 30; ++second) Advance(second, "plc");
  EXPECT_EQ(Advance(-5000, "plc").rates.back().counts[0], 1);
  EXPECT_EQ(Advance(30, "plc").rates.back().counts[0], 31);
  EXPECT_THAT(Advance(200, "plc").rates.back().counts, testing::ElementsAre(1, 32, 32, 0, 0));
  EXPECT_EQ(Advance(200, "plc", 1, /*scope=*/7).rates.back().counts[1], 1);
}

TEST_F(EntityStateTest, ASteadyPaceStandsForItsStormOnlyWhileItsCountRises) {
  int told = 0;
  for (int second = 0; second < 20'000; second += 7) {
    told += Advance(second, "plc").rates.back().StandsForAStorm(1) ? 1 : 0;
  }
  EXPECT_EQ(told, 16 + 3) << "at 32, 64 and 128, about which it then hovers";
}

TEST_F(EntityStateTest, ANeighbourThatHasStoppedIsNoLongerShown) {
  Advance(0, "gone", 7);
  EXPECT_THAT(Advance(1, "plc").neighbours,
              testing::ElementsAre(testing::Field(&NeighbourSignal::value, 7)));
  for (int second = 2; second < 10; ++second) Advance(second, "plc");
  EXPECT_TRUE(Advance(10, "plc").neighbours.empty());
}

TEST_F(EntityStateTest, WhatIsRetractedLeavesTheBaseline) {
  for (int hour = 0; hour < 50; ++hour) Advance(3600 * hour, "plc", 10 + hour % 2);
  const Signals odd = Advance(3600 * 50, "plc", 19);
  ASSERT_GT(odd.levels[0].taken, 0.1);
  state_->Retract(odd, 0);
  EXPECT_FLOAT_EQ(Advance(3600 * 51, "plc", 10).levels[0].followed, odd.levels[0].followed);
}

TEST_F(EntityStateTest, AFloodOfMadeUpEntitiesStaysWithinTheBoundAndSparesEstablishedOnes) {
  for (int second = 0; second < 40; ++second) Advance(second, "plc");
  for (int made_up = 0; made_up < 300'000; ++made_up) Advance(40, absl::StrCat("x", made_up));
  EXPECT_GT(state_->byte_size(), EntityState::kMaxBytes / 4);
  EXPECT_LE(state_->byte_size(), EntityState::kMaxBytes);
  EXPECT_EQ(Advance(41, "plc").rates.back().counts[0], 41);
}

TEST_F(EntityStateTest, ARestoredStateGoesOnAlikeAndOneThatIsCutShortIsRefused) {
  Random random(1);
  for (int second = 0; second < 2000; ++second) {
    Advance(7 * second, absl::StrCat("plc", random.Below(30)), random.Uniform());
  }
  std::string bytes;
  state_->Encode(bytes, SavedAs::kFinal);
  const Signals next = Advance(14'000, "plc3");
  state_ = std::make_unique<EntityState>();
  for (int cut = 0; cut < 50; ++cut) {
    EXPECT_FALSE(state_->Decode(bytes.substr(0, random.Below(bytes.size()))));
  }
  ASSERT_TRUE(state_->Decode(bytes));
  EXPECT_EQ(Advance(14'000, "plc3"), next);
}

TEST_F(EntityStateTest, AFeedThatLeavesIsNotMissedAndStartsAfreshIfItReturns) {
  for (int second = 0; second < 10; ++second) {
    feed_ = {1};
    Advance(second, "stays");
    feed_ = {2};
    Advance(second, "leaves");
  }
  state_->Forget([](uint32_t feed) { return feed == 2; });
  std::vector<std::string> watched;
  state_->ForEachIdle([&](const Session& session, double /*idle*/) {
    watched.emplace_back(session.name());
    return false;
  });
  EXPECT_THAT(watched, testing::ElementsAre("stays"));

  const Signals back = Advance(5000, "leaves", 40);
  EXPECT_EQ(back.header.series_events, 0);
  EXPECT_EQ(back.levels[0].jump, 0);
  EXPECT_TRUE(back.steps.empty());
  EXPECT_FALSE(Advance(5000, "new session").steps.empty());
  feed_.was_just_joined = true;
  EXPECT_TRUE(Advance(5000, "begun elsewhere").steps.empty());
}

TEST_F(EntityStateTest, ThreadsThatAdvanceAtOnceLoseNoCount) {
  Advance(0, "plc");
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([this] {
        Signals signals;
        for (int i = 0; i < 2000; ++i) state_->Advance(event_, tokenised_, 0, signals);
      });
    }
  }
  const Signals last = Advance(0, "plc");
  EXPECT_EQ(last.rates.back().counts[0], 8002);
  EXPECT_NEAR(last.header.stream.events, 8001, 0.1);
}

TEST_F(EntityStateTest, OneWrongClockMakesNoOtherSourceLookIdle) {
  for (int second = 0; second < 100; second += 10) {
    Advance(second, "right");
    Advance(second + (second < 50 ? 0 : 1e7), "wrong");
  }
  int shown = 0;
  state_->ForEachIdle([&](const Session& /*session*/, double idle) {
    EXPECT_LT(idle, 400);
    return ++shown > 0;
  });
  EXPECT_EQ(shown, 2);
}

}  // namespace
}  // namespace sparsecore
