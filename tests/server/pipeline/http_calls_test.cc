// The port of --http-listen: calls as JSON, OTLP/HTTP, and whom it refuses.

#include <future>
#include <string>

#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "tests/server/pipeline/pipeline_fixture.h"

namespace sparsecore {
namespace {

using testing::HasSubstr;
using testing::Not;

class HttpCallsTest : public PipelineTest {
 protected:
  static constexpr char kJson[] = "Content-Type: application/json; charset=utf-8\r\n";
  static constexpr char kProtobuf[] = "Content-Type: application/x-protobuf\r\n";

  void SetUp() override {
    options_.http_hosts = {"Triage.Example"};
    Start();
  }

  static std::string Gzipped(const std::string& bytes) {
    std::string packed;
    google::protobuf::io::StringOutputStream output(&packed);
    google::protobuf::io::GzipOutputStream gzip(&output);
    google::protobuf::io::CodedOutputStream(&gzip).WriteString(bytes);
    gzip.Close();
    return packed;
  }
};

TEST_F(HttpCallsTest, ScoresAsGrpcDoes) {
  Record record;
  record.Add(kRawLineField, "pump trips");
  const v1::ScoreResult expected = Score({&record, 1}).results(0);
  const std::string request =
      R"({"events": [{"text": "pump trips"}, {"message": "cHVtcCB0cmlwcw=="}]})";
  for (const std::string& body : {request, Gzipped(request)}) {
    const Json results = Http("POST /v1/score", body).json()["results"];
    ASSERT_EQ(results.size(), 2);
    for (const Json& result : results) {
      EXPECT_EQ(result["score"].get<float>(), expected.score());
      EXPECT_EQ(result["modelVersion"], 1);
      EXPECT_EQ(result["truncated"], false);
    }
  }
}

TEST_F(HttpCallsTest, BadRequestsGetTheirStatusAndACause) {
  const auto answer = [&](const std::string& call, const std::string& body) {
    const HttpReply reply = Http("POST /v1/" + call, body);
    return absl::StrCat(reply.status, " ", reply.body);
  };
  EXPECT_THAT(answer("score", R"({"evnts": []})"),
              testing::AllOf(HasSubstr("400 "), HasSubstr("evnts")));
  for (const std::string& body :
       {std::string("{"), std::string("[]"), std::string("\xff"), std::string(100'000, '[')}) {
    EXPECT_THAT(answer("score", body),
                HasSubstr(R"(400 {"code":3,"message":"the body is not a ScoreRequest)"));
  }
  EXPECT_THAT(answer("get_finding", R"({"id": "finding-9-0"})"), HasSubstr(R"(404 {"code":5,)"));
  EXPECT_THAT(answer("list_findings", R"({"page": "x"})"), HasSubstr("400 "));
  const std::string large((16 << 20) + 1, ' ');
  EXPECT_THAT(answer("score", large), HasSubstr("413 the request is over the limit of 16 MiB"));
  EXPECT_THAT(answer("score", Gzipped(large)), HasSubstr("413 "));
  EXPECT_EQ(Http("GET /v1/list_jobs").status, 405);
  EXPECT_EQ(Http("POST /v1/nothing").status, 404);
}

TEST_F(HttpCallsTest, ABodyMayComeInChunksAfterAContinueButNotPastTheLimit) {
  const std::string head =
      "POST /v1/score HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\nExpect: "
      "100-continue\r\n\r\n";
  const LoopbackSocket connection = LoopbackSocket::To(server_->http_address()->port);
  connection.Send(head);
  EXPECT_THAT(connection.Receive(), HasSubstr(" 100 "));
  connection.Send("1\r\n{\r\n1\r\n}\r\n0\r\n\r\n");
  EXPECT_THAT(connection.Receive(), HasSubstr(R"({"results":[]})"));
  connection.Send(head);
  EXPECT_THAT(connection.Receive(), HasSubstr(" 100 "));
  connection.Send("1000001\r\n");
  EXPECT_THAT(connection.Receive(), HasSubstr(" 413 "));
}

TEST_F(HttpCallsTest, AnotherSitesPageAndAnotherHostAreRefused) {
  const auto status = [&](const std::string& host, const std::string& origin = "") {
    const std::string headers =
        absl::StrCat("Host: ", host, "\r\n", origin.empty() ? "" : "Origin: " + origin + "\r\n");
    const int page = Http("GET /", "", headers).status;
    EXPECT_EQ(Http("POST /v1/list_jobs", "", headers).status, page);
    EXPECT_EQ(Http("POST /v1/logs", "{}", headers + kJson).status, page);
    return page;
  };
  for (const std::string host :
       {"localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]:8080", "triage.example.:443"}) {
    EXPECT_EQ(status(host), 200) << host;
    EXPECT_EQ(status(host, "https://" + host), 200) << host;
  }
  for (const char* host : {"other.example", "localhost.other.example:80", "203.0.113.9",
                           "127.0.0.1@other.example", "", "a:b"}) {
    EXPECT_EQ(status(host), 403) << host;
  }
  for (const char* origin : {"http://other.example", "null", "http://localhost:81",
                             "http://localhost:80.example", "localhost:80"}) {
    EXPECT_EQ(status("localhost:80", origin), 403) << origin;
  }
  server_.reset();
  EXPECT_THAT(Dump(ReadJsonLines(options_.access.audit_log)), HasSubstr(R"("action":"Http")"));
}

TEST_F(HttpCallsTest, ThePageMayLoadOnlyItsOwnFiles) {
  const HttpReply page = Http("GET /");
  EXPECT_THAT(page.head,
              HasSubstr("Content-Security-Policy: default-src 'none'; script-src 'self';"));
  EXPECT_THAT(page.head, Not(HasSubstr("unsafe")));
  EXPECT_THAT(page.body, HasSubstr("app.js"));
  EXPECT_THAT(Http("GET /app.js").head, HasSubstr("text/javascript"));
}

TEST_F(HttpCallsTest, AWatchGivesWhatHasComeAndEnds) {
  ScoreFrom("plc7");
  ScoreFrom("plc8");
  ASSERT_TRUE(Reaches("findings_total", 2));
  const HttpReply reply = Http("POST /v1/watch_findings", R"({"after": 1})");
  EXPECT_THAT(reply.head, HasSubstr("After: 1"));
  EXPECT_EQ(reply.json()["finding"]["source"], "plc8");
}

TEST_F(HttpCallsTest, OtlpInEitherEncodingMakesFindingsAndGetsAReceipt) {
  otlp::ExportLogsServiceRequest request;
  request.add_resource_logs()
      ->add_scope_logs()
      ->add_log_records()
      ->mutable_body()
      ->set_string_value("pump \xb1\xc3 trips");
  const HttpReply binary = Http("POST /v1/logs", Gzipped(request.SerializeAsString()),
                                std::string(kProtobuf) + "Content-Encoding: gzip\r\n");
  EXPECT_EQ(binary.status, 200);
  EXPECT_THAT(binary.head, HasSubstr("application/x-protobuf"));
  const HttpReply json = Http("POST /v1/logs", R"({"resourceLogs": [{
      "resource": {"attributes": [{"key": "host.name", "value": {"stringValue": "hmi1"}}]},
      "scopeLogs": [{"scope": {"name": "x"}, "logRecords": [{
          "timeUnixNano": "1700000000000000000", "severityNumber": 13, "traceId": "5b8efff798038103d269b633813fc60c",
          "body": {"stringValue": "阀门 stuck"},
          "attributes": [{"key": "dst_port", "value": {"intValue": "502"}}]}]}]}]})",
                              kJson);
  EXPECT_EQ(absl::StrCat(json.status, json.body), "200{}");
  EXPECT_EQ(Metric("findings_total"), 2) << "before the receipt";

  EXPECT_EQ(Http("POST /v1/logs", "{}", "Content-Type: text/plain\r\n").status, 415);
  EXPECT_EQ(Http("POST /v1/logs", "{", kJson).json()["code"], 3);
  const HttpReply damaged = Http("POST /v1/logs", "\x0a\x7f", kProtobuf);
  EXPECT_EQ(damaged.status, 400);
  EXPECT_THAT(damaged.body, testing::StartsWith("\x08\x03\x12"));

  const Json finding = FinalFindings().at(1);
  EXPECT_EQ(finding["host"]["name"], "hmi1");
  EXPECT_EQ(finding["destination"]["port"], 502);
  EXPECT_EQ(finding["sparsecore"]["event_time"], "2023-11-14T22:13:20.000Z");
  EXPECT_THAT(finding["event"]["original"].get<std::string>(), HasSubstr("阀门 stuck"));
}

TEST_F(HttpCallsTest, AStopLetsACallThatIsUnderWayFinish) {
  const LoopbackSocket connection = LoopbackSocket::To(server_->http_address()->port);
  connection.Send("POST /v1/watch_findings HTTP/1.0\r\n\r\n");
  ASSERT_TRUE(Reaches("findings_watchers", 1));
  auto reply = std::async(std::launch::async, [&] { return connection.ReceiveAll(); });
  server_.reset();
  EXPECT_THAT(reply.get(), HasSubstr(" 200 "));
}

}  // namespace
}  // namespace sparsecore
