#include <deque>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/access/access_control.h"
#include "server/rpc/call_guard.h"
#include "server/rpc/grpc_port.h"
#include "tests/server/pipeline/pipeline_fixture.h"

namespace sparsecore {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

// Who may make each call, besides an admin. This is the promise of docs/access.md.
const std::map<std::string, std::set<std::string>>& RightsByCall() {
  static const auto& rights = *new std::map<std::string, std::set<std::string>>({
      {"Score", {"score"}},
      {"ScoreStream", {"score"}},
      {"Export", {"score"}},
      {"GetInputSettings", {"score"}},
      {"WatchFindings", {"read"}},
      {"ListMutes", {"read"}},
      {"ListFindings", {"read"}},
      {"GetFinding", {"read"}},
      {"GetTraffic", {"read"}},
      {"GetCaller", {"score", "read", "feedback", "follow"}},
      {"ListBackups", {"read"}},
      {"ListAlerts", {"read"}},
      {"ListFeedback", {"read"}},
      {"WatchJob", {"read"}},
      {"ListJobs", {"read"}},
      {"ListModels", {"read"}},
      {"ListActivations", {"read"}},
      {"GetBudget", {"read"}},
      {"GetSurvey", {"read"}},
      {"ListHeldEvents", {"read"}},
      {"GetShadowReport", {"read"}},
      {"GetModel", {"read", "feedback"}},
      {"SubmitFeedback", {"feedback"}},
      {"WithdrawFeedback", {"feedback"}},
      {"Poll", {"follow"}},
      {"FetchModel", {"follow"}},
      {"AddFindings", {"follow"}},
  });
  return rights;
}

class AccessTest : public PipelineTest {
 protected:
  struct Rpc {
    std::shared_ptr<grpc::Channel> channel;  // Null for the same call as JSON.
    std::string path;
    std::string name;
  };

  static std::string TokenOf(const std::string& name) { return "secret-0123456789-" + name; }

  // Each is named for its one right.
  void AddIdentities() {
    for (const auto& [right_name, right] : kRightNames) {
      const std::string name(right_name);
      options_.access.identities[name] = {.token_file = dir_.Write(name, TokenOf(name) + "\n"),
                                          .rights = right};
    }
  }

  absl::Status PostAs(const Rpc& rpc, const std::string& authorization) const {
    const HttpReply reply =
        Http("POST " + rpc.path, rpc.name == "WatchFindings" ? R"({"after": 127})" : "{}",
             "Content-Type: application/json\r\n" +
                 (authorization.empty() ? "" : "Authorization: " + authorization + "\r\n"));
    if (reply.status == 200) return absl::OkStatus();
    absl::Status status(reply.json()["code"].get<StatusCode>(), reply.body);
    EXPECT_EQ(reply.status == 401, absl::IsUnauthenticated(status));
    EXPECT_EQ(reply.status == 403, absl::IsPermissionDenied(status));
    return status;
  }

  absl::Status CallAs(const Rpc& rpc, const std::string& authorization,
                      const std::string& request = "") const {
    if (rpc.channel == nullptr) return PostAs(rpc, authorization);
    grpc::ClientContext context;
    if (!authorization.empty()) context.AddMetadata("authorization", authorization);
    // A place past the last finding, so that the stream ends.
    return CallRaw(*rpc.channel, rpc.path, rpc.name == "WatchFindings" ? "\x08\x7f" : request,
                   context)
        .status();
  }

  Rpc Named(const std::string& name) {
    const std::vector<Rpc> all = EveryRpc();
    return *std::ranges::find(all, name, &Rpc::name);
  }

  // From what the running server lists, so that no new call or service can be left out.
  std::vector<Rpc> EveryRpc() {
    std::vector<Rpc> rpcs;
    for (const Address& address : {server_->address(), *server_->otlp_address()}) {
      const auto channel = DirectChannel(address.ToString());
      for (const std::string& service : ListServices(*channel)) {
        if (absl::StartsWith(service, "grpc.")) continue;  // Health and reflection are open.
        const auto* described =
            google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service);
        for (int index = 0; index < described->method_count(); ++index) {
          const std::string& name = described->method(index)->name();
          rpcs.push_back({channel, absl::StrCat("/", service, "/", name), name});
          std::string words;
          for (const char c : name) {
            words +=
                absl::ascii_isupper(c) ? std::string{'_', absl::ascii_tolower(c)} : std::string{c};
          }
          rpcs.push_back({nullptr, name == "Export" ? "/v1/logs" : "/v1/" + words.substr(1), name});
        }
      }
    }
    return rpcs;
  }

  std::vector<Json> FinalAudit() {
    server_.reset();
    std::vector<Json> entries = ReadJsonLines(options_.access.audit_log);
    EXPECT_THAT(Dump(entries), testing::Not(HasSubstr("0123456789")));
    return entries;
  }

 private:
  // Field 7 of a ServerReflectionRequest asks, and field 6 of the response has the names.
  static std::vector<std::string> ListServices(grpc::Channel& channel) {
    const auto nested = [](const std::string& message, int number) {
      google::protobuf::UnknownFieldSet fields;
      EXPECT_TRUE(fields.ParseFromString(message));
      std::vector<std::string> values;
      for (int index = 0; index < fields.field_count(); ++index) {
        const auto& field = fields.field(index);
        if (field.number() == number) values.push_back(field.length_delimited());
      }
      return values;
    };
    grpc::ClientContext context;
    const auto response = CallRaw(
        channel, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", ":\1*", context);
    std::vector<std::string> names = nested(nested(response.value(), 6).at(0), 1);
    for (std::string& name : names) name = nested(name, 1).at(0);
    return names;
  }
};

bool IsTurnedAway(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

TEST_F(AccessTest, EveryRpcRefusesNoCredentialsWrongOnesAndEachLesserRight) {
  AddIdentities();
  ASSERT_NO_FATAL_FAILURE(Start());
  std::vector<Rpc> rpcs = EveryRpc();
  ASSERT_GE(rpcs.size(), 2 * 38);
  std::map<std::string, int> denials;
  for (size_t index = 0; index < rpcs.size(); ++index) {
    // The audit log lists only so many different denials at a time, and a stop writes them.
    if (index % 20 == 19) {
      server_.reset();
      ASSERT_NO_FATAL_FAILURE(Start());
      rpcs = EveryRpc();
    }
    const Rpc& rpc = rpcs[index];
    SCOPED_TRACE(rpc.path);
    const std::string admin = TokenOf("admin");
    for (const std::string& wrong : {std::string(), "Bearer " + admin + "x", "Basic " + admin,
                                     admin, "Bearer " + admin.substr(1), std::string("Bearer")}) {
      EXPECT_EQ(CallAs(rpc, wrong).code(), StatusCode::kUnauthenticated) << wrong;
      ++denials[rpc.name];
    }
    for (const char* right : {"score", "read", "feedback", "follow"}) {
      const absl::Status status = CallAs(rpc, "Bearer " + TokenOf(right));
      if (RightsByCall().contains(rpc.name) && RightsByCall().at(rpc.name).contains(right)) {
        EXPECT_FALSE(IsTurnedAway(status)) << right << status;
      } else {
        EXPECT_EQ(status.code(), StatusCode::kPermissionDenied) << right;
        ++denials[rpc.name];
      }
    }
    const absl::Status status = CallAs(rpc, "bearer " + admin);
    EXPECT_FALSE(IsTurnedAway(status) || absl::IsUnimplemented(status)) << status;
  }

  std::map<std::string, int> audited_denials;
  std::set<std::string> audited_changes;
  for (const Json& entry : FinalAudit()) {
    if (entry["outcome"] == "denied") {
      audited_denials[entry["action"]] += entry["count"].get<int>();
    } else if (entry["who"] == "admin") {
      audited_changes.insert(entry["action"].get<std::string>());
    }
  }
  EXPECT_EQ(audited_denials, denials);
  for (const Rpc& rpc : rpcs) {
    const bool changes = !RightsByCall().contains(rpc.name) || rpc.name == "FetchModel" ||
                         RightsByCall().at(rpc.name) == std::set<std::string>{"feedback"};
    EXPECT_EQ(audited_changes.contains(rpc.name), changes) << rpc.name;
  }
}

TEST_F(AccessTest, WithNoIdentitiesLoopbackMayMakeEveryCall) {
  ASSERT_NO_FATAL_FAILURE(Start());
  for (const Rpc& rpc : EveryRpc()) EXPECT_FALSE(IsTurnedAway(CallAs(rpc, ""))) << rpc.path;
}

TEST_F(AccessTest, WithoutCredentialsNothingButScoringIsOfferedBeyondLoopback) {
  const auto offered = [&](const std::string& address) {
    const auto access = AccessControl::Open(options_.access, absl::Now).value();
    std::string names;
    for (const auto& [name, right] : kRightNames) {
      if (access->Admit({.address = address}, "Call", right).ok()) absl::StrAppend(&names, name);
    }
    return names;
  };
  for (const char* address : {"192.0.2.127", "2001:db8::1", "::ffff:192.0.2.1", "128.0.0.1", ""}) {
    EXPECT_EQ(offered(address), "score") << address;
  }
  EXPECT_EQ(offered("::1"), "scorereadfeedbackfollowadmin");
  AddIdentities();
  EXPECT_EQ(offered("192.0.2.1") + offered("127.0.0.1"), "");
  options_.access.anonymous_scoring = true;
  EXPECT_EQ(offered("192.0.2.1") + offered("127.0.0.1"), "scorescore");
}

TEST_F(AccessTest, AVerdictNamesWhoGaveItAndAGrpcCallerCannotSpeakForAnother) {
  AddIdentities();
  ASSERT_NO_FATAL_FAILURE(Start());
  const auto as = [&](const std::string& name, const std::string& call, const std::string& body) {
    return Http("POST /v1/" + call, body, "Authorization: Bearer " + TokenOf(name) + "\r\n").json();
  };
  EXPECT_EQ(Dump(as("read", "get_caller", "")), R"({"name":"read","rights":["read"]})");
  const Json id =
      as("score", "score", R"({"events": [{"text": "pump trips"}]})")["results"][0]["id"];
  as("feedback", "submit_feedback",
     Dump({{"events", {{{"scoredId", id}, {"label", "c2Nhbg=="}}}}}));
  const Json verdict = as("read", "list_alerts", "")["alerts"][0]["verdict"];
  EXPECT_EQ(verdict["author"], "feedback");
  EXPECT_EQ(verdict["label"], "scan");

  grpc::ClientContext context;
  RelayCredentials({.address = "127.0.0.1", .token = TokenOf("admin")}, context);
  const Rpc rpc = Named("ListJobs");
  EXPECT_EQ(CallRaw(*rpc.channel, rpc.path, "", context).status().code(),
            StatusCode::kUnauthenticated);
}

TEST_F(AccessTest, FeedbackCannotStartAJobOrLoosenTheGate) {
  AddIdentities();
  ASSERT_NO_FATAL_FAILURE(Start());
  v1::SubmitFeedbackRequest request;
  request.add_events()->mutable_event()->set_text("pump trips");
  request.mutable_events(0)->set_label("scan");
  const std::string token = "Bearer " + TokenOf("feedback");
  request.mutable_learn()->mutable_gate()->set_recall_loss(1);
  EXPECT_THAT(CallAs(Named("SubmitFeedback"), token, request.SerializeAsString()),
              FailsWith(StatusCode::kPermissionDenied, "admin"));
  EXPECT_EQ(Metric(R"(feedback_events{state="pending"})"), 0);
  request.clear_learn();
  EXPECT_OK(CallAs(Named("SubmitFeedback"), token, request.SerializeAsString()));
  EXPECT_THAT(Dump(FinalAudit()),
              HasSubstr(R"("who":"feedback","address":"127.0.0.1","action":"SubmitFeedback",)"
                        R"("detail":"feedback 1","outcome":"ok")"));
}

TEST_F(AccessTest, ATokenIsRotatedOrRevokedByItsFileEvenForAnOpenStream) {
  AddIdentities();
  ASSERT_NO_FATAL_FAILURE(Start());
  const Rpc score = Named("Score");
  grpc::ClientContext context;
  context.AddMetadata("authorization", "Bearer " + TokenOf("score"));
  const auto stream = scoring_->ScoreStream(&context);
  v1::ScoreResponse response;
  ASSERT_TRUE(stream->Write({}) && stream->Read(&response));

  dir_.Write("score", "\xef\xbb\xbf" + TokenOf("score") + " \r\n\r\n" + TokenOf("new") + "\r\n");
  EXPECT_TRUE(Eventually([&] { return CallAs(score, "Bearer " + TokenOf("new")).ok(); }));
  EXPECT_OK(CallAs(score, "Bearer " + TokenOf("score")));
  std::filesystem::remove(dir_.Path("score"));
  EXPECT_TRUE(Eventually([&] { return !CallAs(score, "Bearer " + TokenOf("new")).ok(); }));
  EXPECT_FALSE(stream->Write({}) && stream->Read(&response));
  EXPECT_EQ(stream->Finish().error_code(), grpc::UNAUTHENTICATED);
  EXPECT_THAT(Dump(FinalAudit()), HasSubstr(R"("action":"ReloadTokens","detail":"of score")"));
}

TEST_F(AccessTest, AMistakeInATokenFileIsReportedOnceAndRevokesNoOtherLine) {
  const std::string path = dir_.Write("tokens", TokenOf("old"));
  ASSERT_OK_AND_ASSIGN(const auto identities,
                       Identities::Open({{"a", {.token_file = path, .rights = Rights::kRead}}}));
  const auto fails_but_holds = [&](const std::string& text) {
    dir_.Write("tokens", text);
    EXPECT_FALSE(identities->Reload().at("a").ok());
    EXPECT_TRUE(identities->Reload().empty());
    return identities->FindByToken(TokenOf("old")) != nullptr;
  };
  EXPECT_TRUE(fails_but_holds("#-------------------\nshort\n" + TokenOf("old")));
  EXPECT_EQ(identities->FindByToken("#-------------------"), nullptr);
  EXPECT_TRUE(fails_but_holds("\xff\xfe")) << "it can't be read";
  EXPECT_FALSE(fails_but_holds(""));
}

TEST_F(AccessTest, IdleStreamsTakeOnlySoManyThreadsAndScoringGoesOn) {
  using Factory = grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>;
  ASSERT_NO_FATAL_FAILURE(Start());
  const auto channel = DirectChannel(server_->address().ToString());
  const grpc::internal::RpcMethod reflection(
      "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
      grpc::internal::RpcMethod::BIDI_STREAMING);
  std::deque<grpc::ClientContext> contexts;
  std::vector<std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>>> idle;
  const auto open = [&] {
    idle.emplace_back(Factory::Create(channel.get(), reflection, &contexts.emplace_back()));
  };
  for (int index = 0; index < GrpcPort::kMaxThreads; ++index) open();
  EXPECT_TRUE(Eventually([&] {
    open();
    return absl::IsResourceExhausted(Admin(&v1::Admin::Stub::ListJobs).status());
  }));
  EXPECT_TRUE(ScoreOne().has_score());
  for (grpc::ClientContext& context : contexts) context.TryCancel();
  for (const auto& stream : idle) stream->Finish();
  EXPECT_TRUE(Eventually([&] { return Admin(&v1::Admin::Stub::ListJobs).ok(); }));
}

TEST_F(AccessTest, IdentitiesThatCannotWorkAreRefusedAtTheStart) {
  const auto open = [&](const IdentitiesByName& identities) {
    return AccessControl::Open({.identities = identities}, absl::Now).status();
  };
  const auto refused = [](const char* why) { return FailsWith(StatusCode::kInvalidArgument, why); };
  const Identity good = {.token_file = dir_.Write("good", TokenOf("a")), .rights = Rights::kRead};
  EXPECT_THAT(open({{"a", good}, {"b", good}}), refused("share a token"));
  EXPECT_THAT(open({{"a", {.token_file = good.token_file}}}), refused("needs `rights`"));
  EXPECT_THAT(open({{"a", {.certificate_names = {"a"}, .rights = Rights::kRead}}}),
              refused("--tls-client-ca"));
  for (const char* weak : {"", "\n", "hunter2", "two words in a long line"}) {
    EXPECT_THAT(open({{"a", {.token_file = dir_.Write("weak", weak), .rights = Rights::kRead}}}),
                refused("one token a line"));
  }
}

TEST_F(AccessTest, AnAutomaticPromotionIsAudited) {
  options_.jobs.start_after = 1;
  options_.jobs.round.learn = options_.jobs.round.retrain = [](const Model& live, auto&&...) {
    return absl::StatusOr<Candidate>(
        {.model = live, .verdict = {.cause = Verdict::Cause::kAccepted}});
  };
  ASSERT_NO_FATAL_FAILURE(Start());
  v1::SubmitFeedbackRequest request;
  request.add_events()->set_scored_id(ScoreOne().id());
  request.mutable_events(0)->set_label("scan");
  ASSERT_OK(CallAs(Named("SubmitFeedback"), "", request.SerializeAsString()));
  ASSERT_TRUE(Reaches("model_version", 2));
  EXPECT_THAT(
      Dump(FinalAudit()),
      HasSubstr(R"json("who":"(server)","address":null,"action":"Promote",)json"
                R"("detail":"version 2 in place of 1, by automatic job 1","outcome":"ok")"));
}

TEST_F(AccessTest, AFloodOfDenialsIsCountedInFewLines) {
  {
    const auto audit = AuditLog::Open(options_.access.audit_log, absl::Now).value();
    for (int index = 0; index < 50'000; ++index) {
      audit->Deny({.address = absl::StrCat("sender ", index), .action = "Score"}, "no");
    }
    audit->Deny({.who = "analyst", .address = "192.0.2.7", .action = "AddMute"}, "no");
  }
  const std::vector<Json> entries = FinalAudit();
  int counted = 0;
  for (const Json& entry : entries) counted += entry["count"].get<int>();
  EXPECT_EQ(counted, 50'001);
  EXPECT_THAT(Dump(entries), HasSubstr(R"("who":"analyst","address":"192.0.2.7")"));
  EXPECT_LT(entries.size(), 1500);
}

}  // namespace
}  // namespace sparsecore
