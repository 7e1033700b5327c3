#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/alerts/ecs.h"
#include "server/api/findings_service.h"
#include "server/base/files.h"
#include "server/ingest/otlp_listener.h"
#include "tests/server/pipeline/pipeline_fixture.h"

namespace sparsecore {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

// An open WatchFindings call.
class Watcher {
 public:
  Watcher(const Server& server, std::optional<uint64_t> after, const std::string& after_id = "")
      : stub_(DirectChannel(server.address().ToString(), SmallWindow())) {
    v1::WatchFindingsRequest request;
    if (after) request.set_after(*after);
    request.set_after_id(after_id);
    context_.set_deadline(absl::ToChronoTime(absl::Now() + absl::Minutes(2)));
    reader_ = stub_.WatchFindings(&context_, request);
    reader_->WaitForInitialMetadata();
  }
  ~Watcher() { context_.TryCancel(); }

  absl::StatusOr<v1::WatchFindingsResponse> Next() {
    if (v1::WatchFindingsResponse response; reader_->Read(&response)) return response;
    return FromGrpc(reader_->Finish());
  }

 private:
  // So that HTTP/2 buffers no more than 64 KiB for a reader that has stopped.
  static grpc::ChannelArguments SmallWindow() {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    return arguments;
  }

  v1::Findings::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchFindingsResponse>> reader_;
};

class FindingsTest : public PipelineTest {
 protected:
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (v1::Findings::Stub::*method)(grpc::ClientContext*,
                                                                           const Request&,
                                                                           Response*),
                                const Request& request = {}) {
    v1::Findings::Stub stub(DirectChannel(server_->address().ToString()));
    grpc::ClientContext context;
    Response response;
    SC_RETURN_IF_ERROR(FromGrpc((stub.*method)(&context, request, &response)));
    return response;
  }

  // For an hour.
  absl::StatusOr<v1::Mute> Mute(const std::string& source, const std::string& kind,
                                const std::string& field, const std::string& value = "",
                                const std::string& reason = "maintenance") {
    v1::AddMuteRequest request;
    request.mutable_match()->set_source(source);
    request.mutable_match()->set_kind(kind);
    request.mutable_match()->set_field(field);
    request.mutable_match()->set_value(value);
    request.set_reason(reason);
    request.set_seconds(3600);
    return Call(&v1::Findings::Stub::AddMute, request);
  }

  // Whether a mute holds the event back.
  bool IsMuted(const std::string& source, const std::string& line) {
    const auto count = [&](const std::string& outcome) {
      return Metric("findings_alerts_total{outcome=\"" + outcome + "\"}");
    };
    const double muted = count("muted");
    const double grouped = count("grouped");
    ScoreFrom(source, line);
    EXPECT_TRUE(Eventually([&] { return count("muted") + count("grouped") > muted + grouped; }));
    return count("muted") > muted;
  }

  void Restart() {
    server_.reset();
    Start();
  }
};

TEST_F(FindingsTest, AFindingIsInEcsFormAndLeadsBackToItsEvent) {
  ASSERT_NO_FATAL_FAILURE(Start());
  Watcher watcher(*server_, std::nullopt);
  Record line;
  line.Add(kRawLineField, "login \"root\"\n\x1b[2J \xb5\xc7");
  const v1::ScoreResult result = Score({&line, 1}).results(0);
  ASSERT_OK_AND_ASSIGN(const auto watched, watcher.Next());
  Json finding = FinalFindings().at(0);
  EXPECT_EQ(Json::parse(watched.ecs()), finding);
  EXPECT_THAT(finding["@timestamp"], testing::ResultOf(Dump, testing::EndsWith("Z\"")));
  EXPECT_EQ(finding["event"]["kind"], "alert");
  EXPECT_EQ(finding["event"]["id"], watched.finding().id());
  EXPECT_EQ(finding["event"]["original"], "login \"root\"\n\x1b[2J \uFFFD\uFFFD");
  EXPECT_THAT(Dump(finding["event"]["reason"]), HasSubstr(result.attack() + ": "));
  EXPECT_EQ(finding["event"]["risk_score"].get<float>(), result.score());
  EXPECT_NEAR(finding["event"]["risk_score_norm"].get<float>(), 100 * result.score(), 0.01);
  EXPECT_EQ(finding["rule"],
            Json({{"name", result.attack()}, {"version", "1"}, {"description", "novelty"}}));
  EXPECT_EQ(finding["sparsecore"]["event_id"], result.id());
}

TEST_F(FindingsTest, OneMessageTenThousandTimesIsAFewFindingsWithACount) {
  ASSERT_NO_FATAL_FAILURE(Start());
  for (int batch = 0; batch < 10; ++batch) ScoreFrom("hmi1", "backup finished", 1000);
  const std::vector<Json> findings = FinalFindings();
  int counted = 0;
  for (const Json& finding : findings) counted += finding["sparsecore"]["count"].get<int>();
  EXPECT_EQ(counted, 10'000);
  EXPECT_LE(findings.size(), 6);
}

TEST_F(FindingsTest, TheFileSurvivesEachKindOfRotation) {
  ASSERT_NO_FATAL_FAILURE(Start());
  const std::string& path = options_.findings.file;
  const std::function<void()> rotations[] = {
      [] {}, [&] { std::filesystem::rename(path, path + ".1"); },
      [&] { std::filesystem::resize_file(path, 0); }, [&] { std::filesystem::remove(path); }};
  for (int sequence = 0; const auto& rotate : rotations) {
    rotate();
    ScoreFrom(absl::StrCat("plc", ++sequence));
    ASSERT_TRUE(Reaches(R"(findings_sent_total{output="file"})", sequence));
    const std::vector<Json> lines = ReadJsonLines(path);
    ASSERT_EQ(lines.size(), 1);
    EXPECT_EQ(lines[0]["event"]["sequence"], sequence);
  }
  EXPECT_EQ(ReadJsonLines(path + ".1").size(), 1);
}

TEST_F(FindingsTest, AStreamResumesAfterARestartAndIsToldWhatItMissed) {
  options_.findings.keep = 3;
  ASSERT_NO_FATAL_FAILURE(Start());
  for (const char* source : {"a", "b", "c", "d", "e", "f"}) ScoreFrom(source);
  ASSERT_NO_FATAL_FAILURE(Restart());
  EXPECT_THAT(Watcher(*server_, 7).Next(), FailsWith(StatusCode::kOutOfRange, "up to 6"));
  Watcher watcher(*server_, 1);
  ASSERT_OK_AND_ASSIGN(const auto first, watcher.Next());
  EXPECT_EQ(first.missed(), 2);
  EXPECT_EQ(Metric(R"(findings_missed_total{output="watch"})"), 2);
  ScoreFrom("g");
  std::string sources = first.finding().source();
  for (int more = 0; more < 3; ++more) sources += watcher.Next().value().finding().source();
  EXPECT_EQ(sources, "defg");
  server_.reset();
  EXPECT_THAT(watcher.Next(), FailsWith(StatusCode::kUnavailable, "resume"));
}

TEST_F(FindingsTest, AReaderSkipsNothingWhenARestoredStoreUsesItsSequencesAgain) {
  ASSERT_NO_FATAL_FAILURE(Start());
  ScoreFrom("a");
  server_.reset();
  std::filesystem::copy(store_, dir_.Path("copy"), std::filesystem::copy_options::recursive);
  ASSERT_NO_FATAL_FAILURE(Start());
  ScoreFrom("lost");
  const std::string lost = Watcher(*server_, 1).Next().value().finding().id();
  ScoreFrom("also lost");
  EXPECT_EQ(Watcher(*server_, 2, lost).Next().value().finding().source(), "also lost");

  options_.registry.store = dir_.Path("copy");
  ASSERT_NO_FATAL_FAILURE(Restart());
  EXPECT_EQ(Watcher(*server_, 2, lost).Next().value().finding().source(), "a");
  ScoreFrom("b");
  ASSERT_EQ(Watcher(*server_, 1).Next().value().finding().sequence(), 2);
  Watcher resumed(*server_, 2, lost);
  EXPECT_EQ(resumed.Next().value().finding().source(), "a");
  EXPECT_EQ(resumed.Next().value().finding().source(), "b");
}

TEST_F(FindingsTest, AReaderThatStopsReadingHoldsUpNeitherScoringNorOthers) {
  constexpr int kFindings = 100;  // Of 8 KB.
  options_.findings.file.clear();
  ASSERT_NO_FATAL_FAILURE(Start());
  Watcher stuck(*server_, std::nullopt);
  Watcher reading(*server_, std::nullopt);
  for (int index = 0; index < kFindings; ++index) {
    ScoreFrom(absl::StrCat("plc", index), "trip" + std::string(4000, ' ') + ".");
  }
  for (int index = 0; index < kFindings; ++index) ASSERT_OK(reading.Next());
  EXPECT_LT(Metric(R"(findings_sent_total{output="watch"})"), 2 * kFindings);
  for (int sequence = 1; sequence <= kFindings; ++sequence) {
    ASSERT_EQ(stuck.Next().value().finding().sequence(), sequence);
  }
}

TEST_F(FindingsTest, WatchersPastTheLimitAreRefused) {
  ASSERT_NO_FATAL_FAILURE(Start());
  std::deque<Watcher> watchers;
  while (watchers.size() <= FindingsService::kMaxWatchers) watchers.emplace_back(*server_, 0);
  EXPECT_THAT(watchers.back().Next(), FailsWith(StatusCode::kUnavailable, "64 watchers"));
}

TEST_F(FindingsTest, ASyslogDestinationThatWasDownGetsWhatIsKeptEvenAfterARestart) {
  const LoopbackSocket siem = LoopbackSocket::Bound(SOCK_STREAM);
  options_.findings.syslog =
      *SyslogDestination::Parse(absl::StrCat("tcp://127.0.0.1:", siem.port()));
  options_.findings.keep = 1;
  ASSERT_NO_FATAL_FAILURE(Start());
  ScoreFrom("lost");
  ScoreFrom("kept");
  EXPECT_TRUE(
      Eventually([&] { return Metric(R"(findings_send_failures_total{output="syslog"})") > 0; }));
  server_.reset();
  siem.Listen();
  ASSERT_NO_FATAL_FAILURE(Start());
  const std::string message = siem.Accept().Receive();
  EXPECT_THAT(message, testing::MatchesRegex("<132>1 [^ ]+Z [^ ]+ sparsecore - finding - .*\n"));
  EXPECT_EQ(Json::parse(message.substr(message.find('{')))["sparsecore"]["source"], "kept");
  ScoreFrom("after it hung up");
  EXPECT_THAT(siem.Accept().Receive(), HasSubstr("after it hung up"));
}

TEST_F(FindingsTest, TheLargestFindingFitsADatagram) {
  const LoopbackSocket siem = LoopbackSocket::Bound(SOCK_DGRAM);
  options_.findings.syslog =
      *SyslogDestination::Parse(absl::StrCat("udp://127.0.0.1:", siem.port()));
  ASSERT_NO_FATAL_FAILURE(Start());
  ScoreFrom(std::string(1024, '\1'), std::string(100'000, '\1'));
  const std::string message = siem.Receive();
  EXPECT_EQ(Json::parse(message.substr(message.find('{')))["sparsecore"]["count"], 1);
}

TEST_F(FindingsTest, FindingsGoOutWhileTheStoresDiskIsFull) {
  ASSERT_NO_FATAL_FAILURE(Start());
  disk_->room = 0;
  ScoreFrom("plc7");
  EXPECT_TRUE(Reaches(R"(findings_sent_total{output="file"})", 1));
  EXPECT_TRUE(Eventually([&] { return Metric("findings_failed_writes_total") > 0; }));
}

TEST_F(FindingsTest, AFindingsIdIsEnoughForFeedbackOnItsEventsAfterARestart) {
  ASSERT_NO_FATAL_FAILURE(Start());
  ScoreFrom("plc7", "pump trips", 6);
  const std::string id = FinalFindings().at(1)["event"]["id"];
  ASSERT_NO_FATAL_FAILURE(Start());
  const auto submit = [&](const std::string& text) -> absl::StatusOr<uint64_t> {
    v1::SubmitFeedbackRequest request;
    request.add_events()->set_scored_id(text);
    request.mutable_events(0)->set_label("normal");
    grpc::ClientContext context;
    v1::SubmitFeedbackResponse response;
    const auto stream = admin_->SubmitFeedback(&context, &response);
    stream->WriteLast(request, {});
    SC_RETURN_IF_ERROR(FromGrpc(stream->Finish()));
    return response.added();
  };
  EXPECT_EQ(submit(" " + absl::AsciiStrToUpper(id)).value(), 5);
  EXPECT_EQ(submit(id).value(), 0);
  for (const char* other : {"finding-2-000000000000", "finding-99-0", "finding-0", "finding-"}) {
    EXPECT_THAT(submit(other), FailsWith(StatusCode::kNotFound, "another server's"));
  }
}

TEST_F(FindingsTest, AMuteHoldsBackWhatMatchesAllOfItUntilItExpires) {
  ASSERT_NO_FATAL_FAILURE(Start());
  const std::string kind = ScoreOne().attack();
  ASSERT_OK(Mute("plc7", "", ""));
  ASSERT_OK(Mute("", kind, "User", "backup"));
  ASSERT_OK(Mute("hmi1", "other", ""));
  ASSERT_OK_AND_ASSIGN(const v1::Mute by_name, Mute("", "", "test.run"));
  ASSERT_NO_FATAL_FAILURE(Restart());

  EXPECT_TRUE(IsMuted("plc7", "pump trips"));
  EXPECT_TRUE(IsMuted("hmi1", R"({"user":"backup"})"));
  EXPECT_FALSE(IsMuted("hmi1", R"({"user":"root"})"));
  EXPECT_TRUE(IsMuted("hmi1", R"({"test":{"run":4}})"));
  EXPECT_EQ(Metric("alerts_total"), 4) << "muted events are still scored and counted";
  EXPECT_EQ(Call(&v1::Findings::Stub::ListMutes)->mutes(0).muted(), 1);

  v1::RemoveMuteRequest removal;
  removal.set_id(by_name.id());
  EXPECT_OK(Call(&v1::Findings::Stub::RemoveMute, removal));
  EXPECT_FALSE(IsMuted("hmi1", R"({"test":{"run":4}})"));
  ++hours_ahead_;
  EXPECT_FALSE(IsMuted("plc7", "pump trips"));
  EXPECT_EQ(Call(&v1::Findings::Stub::ListMutes)->mutes_size(), 0);
  EXPECT_EQ(Mute("plc7", "", "")->id(), by_name.id() + 1);
}

TEST_F(FindingsTest, AMuteMatchesAValueInText) {
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_OK(Mute("", "", "address", "10.0.0.7"));
  EXPECT_TRUE(IsMuted("hmi1", "link to 10.0.0.7 is down"));
  EXPECT_FALSE(IsMuted("hmi1", "link to 10.0.0.8 is down"));
}

TEST(EcsSyslogTest, AFindingFitsOneMessageWhateverItsTextsHold) {
  v1::Finding finding;
  const auto sent = [&] {
    const std::string message = EcsSyslog(finding);
    EXPECT_LE(message.size(), 8000);
    return Json::parse(message.substr(message.find('{')));
  };
  finding.set_source("plc7");
  finding.set_original(std::string(4096, '\1'));
  v1::ScoreResult::Reason& reason = *finding.mutable_result()->add_reasons();
  reason.set_text("trips");
  EXPECT_GT(sent()["event"]["original"].get<std::string>().size(), 500);
  EXPECT_EQ(sent()["sparsecore"]["reasons"][0]["text"], "trips");
  reason.set_text(std::string(2000, '\1'));
  EXPECT_EQ(sent()["sparsecore"]["source"], "plc7");
  finding.set_source(std::string(9000, 'x'));
  EXPECT_EQ(sent()["event"]["kind"], "alert");
}

TEST(LineFileTest, WhatIsNoDiskFileNeedsNoSync) {
  ASSERT_OK_AND_ASSIGN(const auto file, LineFile::Open("/dev/null"));
  EXPECT_OK(file->Append("line"));
  EXPECT_OK(file->Sync());
}

TEST_F(FindingsTest, AMuteNeedsAMatchAReasonAndAnEnd) {
  ASSERT_NO_FATAL_FAILURE(Start());
  const auto refused = [](const char* why) { return FailsWith(StatusCode::kInvalidArgument, why); };
  EXPECT_THAT(Mute("", "", ""), refused("a source, a kind or a field"));
  EXPECT_THAT(Mute("plc7", "", "", "1"), refused("needs a field"));
  EXPECT_THAT(Mute("plc7", "", "", "", " "), refused("reason"));
  EXPECT_THAT(Mute(std::string(5000, 'x'), "", ""), refused("4 KiB"));
  v1::AddMuteRequest endless;
  endless.mutable_match()->set_kind("novel");
  endless.set_reason("noise");
  EXPECT_THAT(Call(&v1::Findings::Stub::AddMute, endless), refused("period"));
}

TEST_F(FindingsTest, ASwapToOtherSettingsChangesNoAlertsSourceAndNoMuteMisses) {
  Model by_unit = UntrainedModel(2, /*threshold=*/0);
  by_unit.parser.source_field = "unit";
  AddVersion(by_unit);
  ASSERT_NO_FATAL_FAILURE(Start());
  ASSERT_OK(Mute("boiler", "", ""));
  Record record;
  record.Add("source", "plc7");
  record.Add("unit", "boiler");
  // Each swap comes while the alert before it still waits in the queue.
  for (int round = 0; round < 20; ++round) {
    ASSERT_OK(Activate(2));
    ASSERT_TRUE(Score({&record, 1}).results(0).alert());
    ASSERT_OK(Activate(1));
  }
  for (const auto& alert : Alerts()) EXPECT_EQ(alert.source(), "boiler");
  EXPECT_EQ(Metric(R"(findings_alerts_total{outcome="muted"})"), 20);
  EXPECT_THAT(FinalFindings(), testing::IsEmpty());
}

}  // namespace
}  // namespace sparsecore
