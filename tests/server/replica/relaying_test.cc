// What a replica passes on to its primary: feedback and findings, and with whose rights.

#include <filesystem>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "proto/replication.grpc.pb.h"
#include "proto/triage.grpc.pb.h"
#include "server/replica/replica_registry.h"
#include "tests/server/replica/replica_fixture.h"
#include "tests/support/certificates.h"

namespace sparsecore {
namespace {

using absl::StatusCode;

absl::StatusOr<v1::SubmitFeedbackResponse> LabelAt(const Node& node, const std::string& id,
                                                   bool learn = false) {
  v1::SubmitFeedbackRequest request;
  request.add_events()->set_scored_id(id);
  request.mutable_events(0)->set_label("sabotage");
  if (learn) request.mutable_learn()->set_dry_run(true);
  v1::Admin::Stub stub(node.Channel());
  grpc::ClientContext context;
  v1::SubmitFeedbackResponse response;
  const auto writer = stub.SubmitFeedback(&context, &response);
  writer->WriteLast(request, {});
  SC_RETURN_IF_ERROR(FromGrpc(writer->Finish()));
  return response;
}

TEST_F(ReplicaTest, AnEventOfAnyServerCanBeLabelledAtAnyServerWithItsHistory) {
  StartPrimary();
  StartInStep(first_);
  StartInStep(second_);
  std::vector<std::string> ids;
  for (const Node* scorer : {&primary_, &first_, &second_}) {
    scorer->ScoreFrom("plc7");
    for (const Node* asked : {&primary_, &first_, &second_}) {
      ids.push_back(scorer->ScoreFrom("plc7").id());
      ASSERT_OK_AND_ASSIGN(const auto response, LabelAt(*asked, ids.back()));
      EXPECT_EQ(response.added(), 1);
    }
  }
  ASSERT_OK_AND_ASSIGN(const auto listed, second_.Call(&v1::Admin::Stub::ListFeedback));
  std::vector<std::string> listed_ids;
  for (const v1::Feedback& feedback : listed.feedback()) {
    listed_ids.push_back(feedback.scored_id());
    EXPECT_TRUE(feedback.has_history());
  }
  EXPECT_EQ(listed_ids, ids);

  v1::WithdrawFeedbackRequest withdrawal;
  withdrawal.add_ids(1);
  EXPECT_EQ(first_.Call(&v1::Admin::Stub::WithdrawFeedback, withdrawal).value().withdrawn(), 1);
  EXPECT_EQ(primary_.Metric("feedback_events{state=\"pending\"}"), 8);
}

TEST_F(ReplicaTest, ThePrimaryShowsAReplicasFindingWithItsContextWhileThatIsThere) {
  StartPrimary();
  StartInStep(first_);
  const std::string event = first_.ScoreFrom("plc7").id();
  const auto list = [](const Node& node) { return node.Call(&v1::Triage::Stub::ListFindings); };
  ASSERT_TRUE(Eventually([&] { return list(primary_)->total() == 1; }));
  EXPECT_THAT(list(first_), FailsWith(StatusCode::kFailedPrecondition, "primary"));
  v1::GetFindingRequest request;
  request.set_id(list(primary_)->entries(0).finding().id());
  ASSERT_OK(LabelAt(first_, request.id()));

  ASSERT_OK_AND_ASSIGN(auto found, primary_.Call(&v1::Triage::Stub::GetFinding, request));
  ASSERT_EQ(found.events().context_size(), 1);
  EXPECT_EQ(found.events().context(0).id(), event);
  first_.Stop();
  ASSERT_OK_AND_ASSIGN(found, primary_.Call(&v1::Triage::Stub::GetFinding, request));
  EXPECT_FALSE(found.has_events());
  EXPECT_EQ(found.verdict().label(), "sabotage");
}

TEST_F(ReplicaTest, FeedbackThatCannotBeStoredSaysWhyAndWorksLater) {
  second_.options.alerts.megabytes = second_.options.recent_megabytes = 0;
  StartPrimary();
  StartInStep(first_);
  StartInStep(second_);
  EXPECT_THAT(LabelAt(first_, second_.ScoreFrom("plc7").id()),
              FailsWith(StatusCode::kNotFound, "on its replica"));
  EXPECT_THAT(LabelAt(first_, "nonsense"), FailsWith(StatusCode::kInvalidArgument, "event id"));

  const std::string id = first_.ScoreFrom("plc7").id();
  first_.Stop();
  ASSERT_TRUE(primary_.Reaches("replicas", 1));
  EXPECT_THAT(LabelAt(second_, id), FailsWith(StatusCode::kNotFound, "not connected"));
  primary_.Stop();
  EXPECT_THAT(LabelAt(second_, id), FailsWith(StatusCode::kUnavailable, "the primary at"));

  StartPrimary();
  StartInStep(first_);
  ASSERT_TRUE(second_.Reaches("replica_connected", 1));
  EXPECT_OK(LabelAt(second_, id));
}

TEST_F(ReplicaTest, FindingsReachThePrimaryOnceThroughAnOutageAndARestartAndTakeFeedback) {
  StartPrimary();
  StartInStep(first_);
  StartInStep(second_);
  primary_.ScoreFrom("own");
  first_.ScoreFrom("before");
  ASSERT_TRUE(first_.Reaches("findings_sent_total{output=\"primary\"}", 1));
  primary_.Stop();
  for (int source = 0; source < 40; ++source) first_.ScoreFrom(absl::StrCat("during", source));
  ASSERT_TRUE(first_.Reaches("findings_backlog{output=\"primary\"}", 40));
  first_.Start();
  StartPrimary();
  ASSERT_TRUE(first_.Reaches("findings_backlog{output=\"primary\"}", 0));
  ASSERT_TRUE(primary_.Reaches("findings_backlog{output=\"file\"}", 0));

  const std::vector<Json> findings = ReadJsonLines(primary_.options.findings.file);
  std::set<std::string> sources;
  for (const Json& finding : findings) {
    sources.insert(finding["sparsecore"]["source"].get<std::string>());
    EXPECT_EQ(finding["event"]["sequence"], sources.size());
    EXPECT_EQ(finding["observer"].contains("hostname"), finding["sparsecore"]["source"] != "own");
  }
  ASSERT_EQ(sources.size(), 42);

  ASSERT_TRUE(primary_.Reaches("replicas", 2));
  ASSERT_TRUE(second_.Reaches("replica_connected", 1));
  ASSERT_OK(LabelAt(second_, findings.back()["event"]["id"]));
  EXPECT_EQ(primary_.Call(&v1::Admin::Stub::ListFeedback).value().feedback(0).scored_id(),
            findings.back()["sparsecore"]["event_id"]);
}

TEST_F(ReplicaTest, AFindingThatThePrimaryLacksIsAskedOfTheReplicas) {
  StartPrimary();
  StartInStep(first_);
  first_.ScoreFrom("plc7");
  ASSERT_TRUE(primary_.Reaches("findings_sent_total{output=\"file\"}", 1));
  const std::string id = ReadJsonLines(primary_.options.findings.file).at(0)["event"]["id"];
  primary_.Stop();
  std::filesystem::remove_all(store_);
  AddVersion(UntrainedModel(1));
  StartPrimary();
  ASSERT_TRUE(primary_.Reaches("replicas", 1));
  EXPECT_EQ(LabelAt(primary_, id).value().added(), 1);
}

TEST_F(ReplicaTest, FindingsThatAreSentAgainAreKeptOnceAndBadOnesNotAtAll) {
  StartPrimary();
  v1::AddFindingsRequest request;
  v1::Finding& finding = *request.add_findings();
  finding.set_id("finding-7-00000000abcd");
  finding.set_replica("a \"name\"\n");
  finding.mutable_end()->set_seconds(absl::ToUnixSeconds(absl::Now()));
  request.add_findings()->set_id("finding-8-00000000abcd");
  EXPECT_THAT(primary_.Call(&v1::Replication::Stub::AddFindings, request),
              FailsWith(StatusCode::kInvalidArgument, "`replica`"));
  request.mutable_findings()->RemoveLast();
  for (int time = 0; time < 2; ++time) {
    ASSERT_OK(primary_.Call(&v1::Replication::Stub::AddFindings, request));
    StartPrimary();
  }
  const std::vector<Json> findings = ReadJsonLines(primary_.options.findings.file);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["observer"]["hostname"], finding.replica());
}

TEST(ReplicaRegistryTest, TakesOnlySoManyReplicas) {
  ReplicaRegistry replicas;
  v1::PollRequest poll;
  for (size_t replica = 0; replica < ReplicaRegistry::kMaxReplicas; ++replica) {
    poll.set_replica(replica);
    ASSERT_OK(replicas.Arrive(poll, "host"));
  }
  poll.set_replica(ReplicaRegistry::kMaxReplicas);
  EXPECT_THAT(replicas.Arrive(poll, "host"), FailsWith(StatusCode::kUnavailable, "limit"));
  replicas.Leave(0);
  EXPECT_OK(replicas.Arrive(poll, "host"));
}

TEST(ReplicaRegistryTest, AReplicaThatHangsIsNamedAndThenForgotten) {
  ReplicaRegistry replicas;
  ASSERT_OK(replicas.Arrive({}, "host"));
  EXPECT_THAT(replicas.FindEvent("id"), FailsWith(StatusCode::kUnavailable, "the replica at host"));
  MetricPage page;
  replicas.AddMetrics(0, page);
  EXPECT_THAT(page.ToString(), testing::HasSubstr("\nsparsecore_replicas 0\n"));
}

// Every server has TLS and the same identities, each named for its one right.
class SecureReplicaTest : public ReplicaTest {
 protected:
  SecureReplicaTest() {
    const auto [certificate, key] = authority_.Issue("server", "server", "DNS:server.example");
    AccessOptions access;
    access.tls = {{certificate, key, authority_.path()}, /*optional_client_certificate=*/true};
    for (const auto& [right_name, right] : kRightNames) {
      const std::string name(right_name);
      access.identities[name] = {dir_.Write(name, "secret-0123456789-" + name), {name}, right};
    }
    access.audit_log = dir_.Path("replica audit.jsonl");
    first_.options.access = access;
    access.audit_log = dir_.Path("audit.jsonl");
    primary_.options.access = access;
    first_.options.follow_channel = WithToken("follow");
    first_.client = primary_.client = WithToken("admin");
  }

  ChannelOptions WithToken(const std::string& name) const {
    return {.tls_paths = {.authority = authority_.path()},
            .server_name = "server.example",
            .token_file = dir_.Path(name)};
  }

  ChannelOptions WithCertificate(const std::string& name) const {
    const auto [certificate, key] = authority_.Issue(name, name);
    return {.tls_paths = {certificate, key, authority_.path()}, .server_name = "server.example"};
  }

  const TestAuthority authority_{dir_, "authority"};
};

TEST_F(SecureReplicaTest, FollowingTakesTheRightAndATrustedPrimaryAndHealsWithoutARestart) {
  StartPrimary();
  const TestAuthority other(dir_, "other");
  first_.options.follow_channel.tls_paths.authority = other.path();
  first_.Start();
  EXPECT_TRUE(first_.Tells("--follow-tls-ca"));

  dir_.Write("shown", "secret-0123456789-read");
  first_.options.follow_channel = WithToken("shown");
  first_.Start();
  EXPECT_TRUE(first_.Tells("--follow-token-file"));
  EXPECT_EQ(primary_.Metric("replicas"), 0);
  dir_.Write("shown", "secret-0123456789-follow");
  ASSERT_TRUE(first_.Reaches("replica_current", 1));

  first_.Stop();
  ActivateOnPrimary(1);
  first_.options.follow_channel = WithCertificate("follow");
  StartInStep(first_);
  EXPECT_EQ(FreshScores(first_), FreshScores(primary_));
}

TEST_F(SecureReplicaTest, FeedbackIsJudgedAndAuditedAsItsCallers) {
  StartPrimary();
  StartInStep(first_);
  const std::string id = first_.ScoreFrom("plc7").id();
  first_.client = WithToken("score");
  EXPECT_THAT(LabelAt(first_, id), FailsWith(StatusCode::kPermissionDenied, "feedback"));
  first_.client = WithCertificate("feedback");
  EXPECT_THAT(LabelAt(first_, id), FailsWith(StatusCode::kPermissionDenied, "replica's own"));
  first_.client = WithToken("feedback");
  EXPECT_OK(LabelAt(first_, id));

  primary_.Stop();
  std::vector<std::string> authors;
  for (const Json& entry : ReadJsonLines(primary_.options.access.audit_log)) {
    if (entry["action"] == "SubmitFeedback" && entry["outcome"] == "ok") {
      authors.push_back(entry["who"]);
    }
  }
  EXPECT_THAT(authors, testing::ElementsAre("feedback"));
}

TEST_F(SecureReplicaTest, ACallerGainsNoRightFromTheReplicasIdentity) {
  first_.options.follow_channel = WithToken("admin");
  StartPrimary();
  StartInStep(first_);
  const std::string id = first_.ScoreFrom("plc7").id();
  first_.client = WithCertificate("feedback");
  EXPECT_THAT(LabelAt(first_, id, /*learn=*/true),
              FailsWith(StatusCode::kPermissionDenied, "admin"));
  EXPECT_THAT(first_.Call(&v1::Admin::Stub::ListFeedback),
              FailsWith(StatusCode::kPermissionDenied, "read"));
  EXPECT_EQ(primary_.Metric("feedback_events{state=\"pending\"}"), 0);
  EXPECT_OK(LabelAt(first_, id));
}

}  // namespace
}  // namespace sparsecore
