#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/net/kafka_client.h"
#include "tests/server/pipeline/pipeline_fixture.h"
#include "tests/support/kafka_cluster.h"
#include "tests/support/live_scoring.h"
#include "tests/support/timed_log.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

using absl::StatusCode;

class KafkaTest : public PipelineTest {
 protected:
  KafkaTest() {
    options_.kafka = {cluster_.brokers(), dir_.Path("kafka.properties")};
    options_.kafka_input.topic = "events";
    // The test cluster's rebalances take a whole session.
    SetProperties("session.timeout.ms=3000\nheartbeat.interval.ms=300\n");
  }
  ~KafkaTest() override { server_.reset(); }

  void SetProperties(const std::string& text) const {
    std::ofstream(options_.kafka.properties_file) << text;
  }

  void SendEvents(int count) const {
    for (int index = 0; index < count; ++index) {
      cluster_.Send(index % KafkaTestCluster::kPartitions, absl::StrCat("plc", index),
                    "pump trips");
    }
    cluster_.Flush();
  }

  bool Commits(int64_t events) const {
    return Eventually([&] { return cluster_.Committed() == events; });
  }

  KafkaTestCluster cluster_;
};

TEST_F(KafkaTest, ANewGroupStartsAtTheEarliestOffsetAndARestartRepeatsNothing) {
  SendEvents(10);
  cluster_.Send(0, "plc0", "");
  cluster_.Flush();
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_TRUE(Reaches(R"(kafka_messages_total{outcome="scored"})", 10));
  EXPECT_TRUE(Reaches(R"(kafka_messages_total{outcome="rejected"})", 1));
  const std::vector<Json> findings = FinalFindings();
  EXPECT_EQ(cluster_.Committed(), 11);
  ASSERT_EQ(findings.size(), 10);
  EXPECT_THAT(findings[0]["sparsecore"]["source"].get<std::string>(), testing::StartsWith("plc"));

  SendEvents(1);
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_TRUE(Commits(12));
  EXPECT_EQ(Metric("events_total"), 1);
}

TEST_F(KafkaTest, AGroupThatSkipsTheBacklogMissesNothingThatComesWhileItIsDown) {
  SetProperties("session.timeout.ms=3000\nheartbeat.interval.ms=300\nauto.offset.reset=latest");
  SendEvents(8);
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_TRUE(Commits(8));
  server_.reset();
  SendEvents(3);
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_TRUE(Commits(11));
  EXPECT_EQ(Metric("events_total"), 3);
}

TEST_F(KafkaTest, AFullDiskPausesItAndNothingIsCommittedOrScoredTwice) {
  ASSERT_NO_FATAL_FAILURE(Start());
  disk_->room = 0;
  SendEvents(1);
  ASSERT_TRUE(Reaches("kafka_paused", 1));
  SendEvents(8);
  EXPECT_TRUE(Reaches("kafka_lag_messages", 9));
  EXPECT_EQ(cluster_.Committed(), 0);
  EXPECT_EQ(Metric("events_total"), 1);

  disk_->room = SIZE_MAX;
  ASSERT_TRUE(Commits(9));
  EXPECT_EQ(Metric("events_total"), 9);
  EXPECT_TRUE(Reaches("kafka_lag_messages", 0));
}

TEST_F(KafkaTest, AnOffsetWaitsUntilItsFindingsAreInTheirTopic) {
  options_.findings.kafka_topic = "findings";
  SetProperties("message.timeout.ms=300");
  const auto lead_findings = [this](int32_t broker) {
    for (int partition = 0; partition < KafkaTestCluster::kPartitions; ++partition) {
      rd_kafka_mock_partition_set_leader(cluster_.mock(), "findings", partition, broker);
    }
  };
  lead_findings(-1);
  SendEvents(5);
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_TRUE(
      Eventually([&] { return Metric(R"(findings_send_failures_total{output="kafka"})") >= 2; }));
  EXPECT_EQ(cluster_.Committed(), 0);

  lead_findings(1);
  ASSERT_TRUE(Commits(5));
  EXPECT_EQ(Metric(R"(findings_sent_total{output="kafka"})"), 5);
}

// Each tank is in a partition of its own, and reports once a minute.
class KafkaTanksTest : public KafkaTest {
 protected:
  KafkaTanksTest() {
    TimedLog log;
    for (; minute_ < 3000; ++minute_) {
      for (int tank = 0; tank < KafkaTestCluster::kPartitions; ++tank) {
        log.Add(60.0 * minute_, absl::StrCat("tank", tank), Reading());
      }
    }
    model_ = TrainWithRecipe(NormalExamples(log.Records()), {}, SmallRecipe(), {}).value().model;
    AddVersion(model_);
  }

  std::string Reading() { return absl::StrFormat(R"("level":%.2f)", 50 + random_.Uniform(-1, 1)); }

  // Returns once they are committed.
  void RunFor(int minutes, int silent_tank = -1) {
    for (const int end = minute_ + minutes; minute_ < end; ++minute_) {
      for (int tank = 0; tank < KafkaTestCluster::kPartitions; ++tank) {
        if (tank == silent_tank) continue;
        TimedLog log;
        log.Add(60.0 * minute_, absl::StrCat("tank", tank), Reading());
        cluster_.Send(tank, "", std::string(log.Records()[0][0].value), int64_t{60'000} * minute_);
        ++sent_;
      }
    }
    cluster_.Flush();
    if (server_ == nullptr) Start();
    ASSERT_TRUE(Commits(sent_));
  }

  Random random_{1};
  Model model_;
  int minute_ = 0;
  int64_t sent_ = 0;
};

TEST_F(KafkaTanksTest, NeitherABacklogNorARebalanceMakesAFindingButASilenceStillDoes) {
  ASSERT_NO_FATAL_FAILURE(RunFor(600));

  ServerOptions other = options_;
  other.registry = {.store = dir_.Path("other")};
  other.findings.file = dir_.Path("other.jsonl");
  ASSERT_OK(ModelStore(*Database::Open(other.registry.store, Database::Mode::kCreate).value())
                .AddTrained({}, EncodeModel(model_), {}, absl::UnixEpoch()));
  {
    ASSERT_OK_AND_ASSIGN(const auto second, Server::Start(other));
    ASSERT_TRUE(Reaches("kafka_partitions", 2));
    ASSERT_NO_FATAL_FAILURE(RunFor(200));
    EXPECT_EQ(Metric("sources"), 2);
  }
  ASSERT_TRUE(Reaches("kafka_partitions", 4));
  ASSERT_NO_FATAL_FAILURE(RunFor(60));
  EXPECT_EQ(Metric("events_total"), 4 * 600 + 2 * 200 + 4 * 60);

  ASSERT_NO_FATAL_FAILURE(RunFor(60, /*silent_tank=*/3));
  ASSERT_TRUE(Eventually([&] { return Metric("findings_total") > 0; }));
  const std::vector<Json> findings = FinalFindings();
  ASSERT_EQ(findings.size(), 1) << Json(findings);
  EXPECT_EQ(findings[0]["message"], "silence from tank3");
  EXPECT_THAT(ReadJsonLines(other.findings.file), testing::IsEmpty());
}

TEST_F(KafkaTest, ABrokerThatIsDownIsCountedAndDoesNotHoldUpAStop) {
  options_.findings.kafka_topic = "findings";
  options_.shutdown_grace = absl::Seconds(1);
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_TRUE(Reaches("kafka_partitions", 4));
  rd_kafka_mock_broker_set_down(cluster_.mock(), 1);
  ScoreFrom("plc7");
  EXPECT_TRUE(Eventually([&] { return Metric("kafka_errors_total") > 0; }));
  EXPECT_EQ(FinalFindings().size(), 1);
}

TEST_F(KafkaTest, BadSettingsAreRefusedByNameAndNoValueIsShown) {
  const std::pair<const char*, const char*> cases[] = {
      {"sasl.jaas.config=hunter2", "no property sasl.jaas.config"},
      {"# comment\nsasl.password hunter2", "line 2 is not name=value"},
      {"security.protocol=hunter2", "the value of security.protocol"},
      {"sasl.password=hunter2\nsasl.password=hunter2", "line 2 sets sasl.password again"},
      {"enable.auto.commit=true", "sets enable.auto.commit to false"},
      {"security.protocol=ssl\nssl.ca.location=/no/such/file", "ssl.ca.location"}};
  for (const auto& [text, cause] : cases) {
    SetProperties(text);
    const absl::Status status = Server::Start(options_).status();
    EXPECT_THAT(status, FailsWith(StatusCode::kInvalidArgument, cause));
    EXPECT_THAT(std::string(status.message()), testing::Not(testing::HasSubstr("hunter2")));
  }
  options_.findings.kafka_topic = "events";
  EXPECT_THAT(Server::Start(options_), FailsWith(StatusCode::kInvalidArgument, "its own findings"));
  options_.findings.kafka_topic = "a,b";
  EXPECT_THAT(Server::Start(options_), FailsWith(StatusCode::kInvalidArgument, "one topic"));
  options_.kafka.brokers.clear();
  EXPECT_THAT(Server::Start(options_), FailsWith(StatusCode::kInvalidArgument, "--kafka-brokers"));
}

TEST(KafkaPropertiesTest, AreReadAsPeopleSaveThem) {
  EXPECT_EQ(
      ParseKafkaProperties("\r\n# a\r\n Security.Protocol = SASL_SSL \r\nsasl.password: a=b#c")
          .value(),
      (KafkaProperties{{"security.protocol", "SASL_SSL"}, {"sasl.password", "a=b#c"}}));
}

}  // namespace
}  // namespace sparsecore
