// Findings in their context, lists of them and of alerts, and verdicts.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "tests/server/pipeline/pipeline_fixture.h"

namespace sparsecore {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class TriageTest : public PipelineTest {
 protected:
  // Listing alerts waits for all that are on their way.
  Json Findings(const Json& request = Json::object()) const {
    Post("list_alerts");
    return Post("list_findings", request);
  }

  Json FindingOf(const std::string& source) const {
    const Json listed = Findings({{"filter", {{"source", source}}}})["entries"].back();
    return Post("get_finding", {{"id", listed["finding"]["id"]}});
  }

  std::vector<std::string> Sources(const Json& filter) const {
    std::vector<std::string> of_findings;
    const Json findings = Findings({{"filter", filter}})["entries"];
    for (const Json& entry : findings) of_findings.push_back(entry["finding"]["source"]);
    std::vector<std::string> of_alerts;
    const Json alerts = Post("list_alerts", {{"filter", filter}})["alerts"];
    for (const Json& alert : alerts) of_alerts.push_back(alert["source"]);
    EXPECT_EQ(of_alerts, of_findings);
    return of_findings;
  }

  void Label(const Json& id, const std::string& label) const {
    Post("submit_feedback",
         {{"events", {{{"scoredId", id}, {"label", absl::Base64Escape(label)}}}}});
  }

  void MuteLinesWith(const std::string& field) const {
    Post("add_mute", {{"match", {{"field", field}}}, {"reason", "context"}, {"seconds", 600}});
  }

  // The digits in each event of a context.
  static std::string Digits(const Json& finding) {
    std::string digits;
    for (const Json& event : finding["events"]["context"]) {
      std::string text = event["text"];
      std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
      absl::StrAppend(&digits, text.empty() ? "!" : text, " ");
    }
    return digits;
  }
};

TEST_F(TriageTest, AFindingKeepsItsSourcesEventsAroundItThroughARestart) {
  ASSERT_NO_FATAL_FAILURE(Start());
  MuteLinesWith("n");
  for (int n = 1; n <= 14; ++n) {
    ScoreFrom("slow", absl::StrCat("n=", n, " a=b"));
    ScoreFrom("busy", "n=0 a=b", 500);  // These push it out of memory.
  }
  ScoreFrom("slow");
  EXPECT_EQ(Digits(FindingOf("slow")), "3 4 5 6 7 8 9 10 11 12 13 14 ! ");
  for (int n = 15; n <= 22; ++n) ScoreFrom("slow", absl::StrCat("n=", n, " a=b"));
  ASSERT_NO_FATAL_FAILURE((server_.reset(), Start()));
  const Json found = FindingOf("slow");
  EXPECT_EQ(Digits(found), "3 4 5 6 7 8 9 10 11 12 13 14 ! 15 16 17 18 19 20 ");
  EXPECT_THAT(Dump(found["events"]["alerts"]), HasSubstr("pump trips"));
}

TEST_F(TriageTest, AContextCountsTowardsTheSizeOfTheAlertsAndGoesWithThem) {
  options_.alerts.megabytes = 0.02;
  ASSERT_NO_FATAL_FAILURE(Start());
  for (int source = 0; source < 100; ++source) {
    ScoreFrom(absl::StrCat("plc", source), "pump trips", 3);
  }
  EXPECT_THAT(FindingOf("plc0")["events"]["context"], IsEmpty());
  EXPECT_EQ(FindingOf("plc99")["events"]["context"].size(), 3);
  ASSERT_NO_FATAL_FAILURE((server_.reset(), Start()));
  Label(FindingOf("plc0")["finding"]["id"], "scan");
  EXPECT_EQ(FindingOf("plc0")["verdict"]["label"], "scan") << "from its own copy of the event";
  server_.reset();
  size_t bytes = 0;
  ASSERT_OK(Database::Open(store_, Database::Mode::kReadOnly)
                .value()
                ->Walk("alert/", "alert0", Database::Order::kRising, [&](auto key, auto value) {
                  bytes += key.size() + value.size();
                  return true;
                }));
  EXPECT_THAT(bytes, testing::AllOf(testing::Gt(15'000), testing::Le(20'000)));
}

TEST_F(TriageTest, FiltersChooseBySourceKindTimeAndVerdict) {
  ASSERT_NO_FATAL_FAILURE(Start());
  for (const char* source : {"a", "b", "c"}) {
    ScoreFrom(source);
    ++hours_ahead_;
  }
  const Json b = FindingOf("b")["finding"];
  Label(b["id"], "scan");
  Label(FindingOf("c")["finding"]["result"]["id"], "normal");

  EXPECT_THAT(Sources(Json::object()), ElementsAre("c", "b", "a"));
  EXPECT_THAT(Sources({{"source", "b"}, {"kind", b["kind"]}}), ElementsAre("b"));
  EXPECT_THAT(Sources({{"source", "b"}, {"kind", "other"}}), IsEmpty());
  EXPECT_THAT(Sources({{"since", b["start"]}}), ElementsAre("c", "b"));
  EXPECT_THAT(Sources({{"until", b["start"]}}), ElementsAre("a"));
  EXPECT_THAT(Sources({{"since", b["start"]}, {"until", "2001-01-01T00:00:00Z"}}), IsEmpty());
  EXPECT_THAT(Sources({{"verdict", "OPEN"}}), ElementsAre("a"));
  EXPECT_THAT(Sources({{"verdict", "ATTACK"}}), ElementsAre("b"));
  EXPECT_THAT(Sources({{"verdict", "NORMAL"}}), ElementsAre("c"));
  EXPECT_EQ(Post("list_alerts", {{"id", b["result"]["id"]}})["alerts"][0]["source"], "b");
}

TEST_F(TriageTest, TheLatestVerdictHoldsUntilItsFeedbackIsWithdrawn) {
  ASSERT_NO_FATAL_FAILURE(Start());
  ScoreFrom("plc7");
  const Json id = FindingOf("plc7")["finding"]["id"];
  Label(id, "scan");
  Label(id, "normal");
  ASSERT_NO_FATAL_FAILURE((server_.reset(), Start()));
  EXPECT_EQ(FindingOf("plc7")["verdict"]["state"], "NORMAL");
  EXPECT_EQ(Dump(FindingOf("plc7")["feedbackIds"]), R"(["1","2"])");
  Post("withdraw_feedback", {{"ids", {2}}});
  EXPECT_EQ(FindingOf("plc7")["verdict"]["label"], "scan");
  Post("withdraw_feedback", {{"ids", {1}}});
  EXPECT_EQ(FindingOf("plc7")["verdict"]["state"], "OPEN");
}

TEST_F(TriageTest, PagesOfAnySizeGiveEachOnceInOrderWhileMoreArrive) {
  ASSERT_NO_FATAL_FAILURE(Start());
  Random random(1);
  for (int n = 0; n < 60; ++n) {
    ScoreFrom(absl::StrCat("plc", n), absl::StrCat("word", std::string(random.Below(9), 'x')));
    Score(std::span(records_).subspan(n, random.Below(3)), /*scope=*/7);
  }
  Json request = {{"order", "RISKIEST_FIRST"}};
  std::vector<float> risks;
  std::set<std::string> sources;
  do {
    request["limit"] = 1 + random.Below(9);
    const Json page = Findings(request);
    for (const Json& entry : page["entries"]) {
      risks.push_back(entry["finding"]["risk"]);
      EXPECT_TRUE(sources.insert(entry["finding"]["source"].get<std::string>()).second);
    }
    request["page"] = page["next"];
    ScoreFrom(absl::StrCat("later", risks.size()));
  } while (!request["page"].get<std::string>().empty());
  EXPECT_EQ(std::ranges::count_if(sources, [](const auto& source) { return source[0] == 'p'; }),
            60);
  EXPECT_TRUE(std::ranges::is_sorted(risks, std::greater<>()));

  Json paged = Json::array();
  request = Json::object();
  do {
    request["limit"] = 1 + random.Below(9);
    const Json page = Post("list_alerts", request);
    paged.insert(paged.end(), page["alerts"].begin(), page["alerts"].end());
    request["before"] = page["next"];
  } while (!request["before"].get<std::string>().empty());
  EXPECT_EQ(paged, Post("list_alerts", {{"limit", 1000}})["alerts"]);
}

TEST_F(TriageTest, FindingsThatAreNoLongerKeptLeaveTheList) {
  options_.findings.keep = 3;
  ASSERT_NO_FATAL_FAILURE(Start());
  for (int n = 1; n <= 5; ++n) {
    ScoreFrom(absl::StrCat("plc", n));
    EXPECT_EQ(Findings()["total"], absl::StrCat(std::min(n, 3)));
  }
}

}  // namespace
}  // namespace sparsecore
