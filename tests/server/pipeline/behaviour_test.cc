#include <filesystem>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "server/store/history_file.h"
#include "tests/server/pipeline/pipeline_fixture.h"
#include "tests/support/live_scoring.h"
#include "tests/support/timed_log.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

using testing::HasSubstr;

// A server whose model has learnt, with no labels, two tanks that report each minute.
class ServedBehaviourTest : public PipelineTest {
 protected:
  ServedBehaviourTest() {
    AddVersion(
        TrainWithRecipe(NormalExamples(Minutes(0, 3000)), {}, SmallRecipe(), {}).value().model);
  }

  std::vector<Record> Minutes(int first, int last,
                              const std::vector<std::string>& tanks = {"tank1", "tank2"}) {
    TimedLog log;
    for (int minute = first; minute < last; ++minute) {
      for (const std::string& tank : tanks) {
        log.Add(60.0 * minute, tank,
                absl::StrFormat(R"("level":%.2f)", 50 + random_.Uniform(-1, 1)));
      }
    }
    return log.Records();
  }

  // What the next event of tank1 would find in the state that is on disk.
  Signals SavedSignals() {
    const TempDir copy;
    History history;
    std::error_code missing;
    std::filesystem::copy(store_ + "/HISTORY", copy.Path("HISTORY"), missing);
    EXPECT_OK(TakeHistory(copy.Path(""), absl::Now(), history));
    Event event;
    EXPECT_OK(EventParser().Parse(Minutes(3200, 3201)[0], {}, event));
    TokenisedEvent tokenised;
    tokenised.Read(event, {});
    Snapshot snapshot;
    history.Advance(event, tokenised, 0, snapshot);
    return snapshot.signals;
  }

  Random random_{1};
};

TEST_F(ServedBehaviourTest, AFindingHasItsMeasurementsUsualRangeAndTheValuesAroundIt) {
  ASSERT_NO_FATAL_FAILURE(Start());
  Score(Minutes(3000, 3020));
  TimedLog log;
  int minute = 3020;
  for (const char* level : {"49.5", "50.5", "90", "50.25", "50"}) {
    log.Add(60.0 * minute++, "tank1", absl::StrCat(R"("level":)", level));
  }
  Score(log.Records());
  Alerts();
  const Json listed = Post("list_findings", {{"order", "RISKIEST_FIRST"}})["entries"][0]["finding"];
  const Json& gauge = listed["gauge"];
  EXPECT_EQ(gauge["field"], "level");
  EXPECT_EQ(gauge["value"], 90);
  EXPECT_NEAR(gauge["usualLow"], 49, 0.1);
  EXPECT_NEAR(gauge["usualHigh"], 51, 0.1);
  std::vector<double> values;
  const Json context = Post("get_finding", {{"id", listed["id"]}})["events"]["context"];
  for (const Json& event : context) values.push_back(event.value("gaugeValue", -1.0));
  ASSERT_EQ(values.size(), 15);
  EXPECT_THAT(std::vector(values.begin() + 10, values.end()),
              testing::ElementsAre(49.5, 50.5, 90, 50.25, -1));
}

TEST_F(ServedBehaviourTest, SilenceReachesTheSiemWithNoEvent) {
  ASSERT_NO_FATAL_FAILURE(Start());
  Score(Minutes(3000, 3010));
  Score(Minutes(3010, 3040, {"tank1"}));
  ASSERT_TRUE(Eventually([&] { return !ReadJsonLines(options_.findings.file).empty(); }));
  EXPECT_TRUE(Alerts().empty());
  const std::vector<Json> findings = FinalFindings();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["message"], "silence from tank2");
  EXPECT_THAT(findings[0]["event"]["reason"].get<std::string>(),
              HasSubstr("tank2 has sent nothing for 30 minutes"));
}

TEST_F(ServedBehaviourTest, TheEntitiesAreOnDiskBeforeTheServerStops) {
  options_.checkpoint_period = absl::Milliseconds(20);
  ASSERT_NO_FATAL_FAILURE(Start());
  Score(Minutes(3000, 3100));
  EXPECT_TRUE(Eventually([&] { return SavedSignals().header.series_events == 100; }));
}

TEST_F(ServedBehaviourTest, AMissedAttackLeavesTheBaselineOnceItIsLabelled) {
  ASSERT_NO_FATAL_FAILURE(Start());
  Score(Minutes(3000, 3100));
  const v1::ScoreResult missed = Score(Minutes(3100, 3101, {"tank1"})).results(0);
  ASSERT_FALSE(missed.alert());
  for (int repeat = 0; repeat < 2; ++repeat) {
    v1::SubmitFeedbackRequest request;
    request.add_events()->set_scored_id(missed.id());
    request.mutable_events(0)->set_label("spoofing");
    grpc::ClientContext context;
    v1::SubmitFeedbackResponse response;
    const auto writer = admin_->SubmitFeedback(&context, &response);
    writer->WriteLast(request, {});
    ASSERT_OK(FromGrpc(writer->Finish()));
  }
  server_.reset();
  EXPECT_NEAR(SavedSignals().header.stream.events, 199, 0.4)
      << "201 that have faded to 200, less one";
}

}  // namespace
}  // namespace sparsecore
