#include <array>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "engine/base/random.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/ingest/otlp_listener.h"
#include "server/ingest/otlp_reader.h"
#include "tests/server/pipeline/pipeline_fixture.h"

namespace sparsecore {
namespace {

using absl::StatusCode;

class OtlpTest : public PipelineTest {
 protected:
  static otlp::AnyValue& Put(google::protobuf::RepeatedPtrField<otlp::KeyValue>* pairs,
                             const std::string& key) {
    otlp::KeyValue& pair = *pairs->Add();
    pair.set_key(key);
    return *pair.mutable_value();
  }
  static otlp::AnyValue& Put(otlp::AnyValue& map, const std::string& key) {
    return Put(map.mutable_kvlist_value()->mutable_values(), key);
  }

  otlp::LogRecord& AddRecord() { return *scope_.add_log_records(); }
  void AddLine(const std::string& line) { AddRecord().mutable_body()->set_string_value(line); }
  absl::StatusOr<otlp::ExportLogsServiceResponse> Send() {
    return Export(request_.SerializeAsString());
  }

  otlp::ExportLogsServiceRequest request_;
  otlp::ResourceLogs& resource_ = *request_.add_resource_logs();
  otlp::ScopeLogs& scope_ = *resource_.add_scope_logs();
};

// The model is untrained, so every feature moves the score.
TEST_F(OtlpTest, AnEventScoresTheSameWhicheverWayItComesIn) {
  ASSERT_NO_FATAL_FAILURE(Start());
  const std::string json =
      R"({"plc":{"code":16,"level":2.5},"ports":[502,20000],"ok":false,"user":"登录"})";
  Record line;
  line.Add(kRawLineField, json);
  const float expected = Score({&line, 1}).results(0).score();

  AddLine(json);
  AddRecord().mutable_body()->set_bytes_value(json);
  otlp::AnyValue& map = *AddRecord().mutable_body();
  otlp::AnyValue& plc = Put(map, "plc");
  Put(plc, "code").set_int_value(16);
  Put(plc, "level").set_double_value(2.5);
  otlp::ArrayValue& ports = *Put(map, "ports").mutable_array_value();
  for (const int port : {502, 20'000}) ports.add_values()->set_int_value(port);
  Put(map, "ok").set_bool_value(false);
  Put(map, "user").set_string_value("登录");
  auto* const attributes = AddRecord().mutable_attributes();
  *attributes = map.kvlist_value().values();
  Put(attributes, "log.file.name").set_string_value("plc.log");
  ASSERT_OK(Send());
  SyslogUdp().Send(json + "\n");
  SyslogTcp().Send(json + "\r\n");
  SyslogUdp().Send("<14>Apr  2 19:53:43 plc7 gateway[12]: " + json);
  SyslogTcp().Send("<14>1 2024-04-02T19:53:43Z plc8 gateway 12 - - " + json + "\n");
  ASSERT_TRUE(Reaches("events_total", 9));

  EXPECT_THAT(Alerts(), testing::AllOf(testing::SizeIs(9),
                                       testing::Each(testing::Property(
                                           &v1::ListAlertsResponse::Alert::score, expected))));
  line.Replace(0, R"({"plc":{"code":17,"level":2.5},"ports":[502,20000],"ok":true,"user":"登录"})");
  EXPECT_NE(Score({&line, 1}).results(0).score(), expected);
}

TEST_F(OtlpTest, TheHostAndTheTimeStandInForAnEventsOwn) {
  ASSERT_NO_FATAL_FAILURE(Start());
  Put(resource_.mutable_resource()->mutable_attributes(), "host.name").set_string_value("hmi1");
  AddLine("valve opened");
  AddLine(R"({"source":"plc7","time":"2024-04-02T19:53:43Z","step":1})");
  for (otlp::LogRecord& record : *scope_.mutable_log_records()) {
    record.set_time_unix_nano(1'700'000'000'123'456'789);
  }
  ASSERT_OK(Send());
  EXPECT_EQ(Metric("sources"), 2);
  const std::vector<Json> findings = FinalFindings();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0]["sparsecore"]["source"], "hmi1");
  EXPECT_EQ(findings[0]["sparsecore"]["event_time"], "2023-11-14T22:13:20.123Z");
  EXPECT_EQ(findings[1]["sparsecore"]["source"], "plc7");
  EXPECT_EQ(findings[1]["sparsecore"]["event_time"], "2024-04-02T19:53:43.000Z");
}

TEST_F(OtlpTest, AcceptsACollectorsBatchOf8192RecordsOfAKibibyteInGzip) {
  AddVersion(UntrainedModel(1, /*threshold=*/1));
  ASSERT_NO_FATAL_FAILURE(Start());
  for (int index = 0; index < 8192; ++index) {
    std::string line = absl::StrCat("batch ", index, " ");
    line.resize(1024, 'x');
    AddLine(line);
  }
  ASSERT_OK_AND_ASSIGN(const auto response, Send());
  EXPECT_FALSE(response.has_partial_success());
  EXPECT_EQ(Metric("events_total"), 8192);
  EXPECT_EQ(Metric(R"(otlp_records_total{outcome="scored"})"), 8192);
}

TEST_F(OtlpTest, WhatFitsOfARecordPastALimitIsScoredAndOnlyAMalformedOneIsRejected) {
  ASSERT_NO_FATAL_FAILURE(Start());
  EXPECT_FALSE(Send()->has_partial_success()) << "an empty request";
  AddLine("\xb5\xc7\xc2\xbc is not UTF-8");
  otlp::AnyValue* deep = AddRecord().mutable_body();
  for (int level = 0; level < 70; ++level) deep = deep->mutable_array_value()->add_values();
  otlp::ArrayValue& wide = *AddRecord().mutable_body()->mutable_array_value();
  for (int index = 0; index < 4097; ++index) wide.add_values()->set_int_value(index);
  Put(AddRecord().mutable_attributes(), std::string(2000, 'n')).set_int_value(1);
  AddLine(std::string((size_t{4} << 20) + 1, 'x'));
  AddLine(R"({"time":"yesterday"})");
  AddRecord().mutable_body()->set_double_value(1e300);
  otlp::LogRecord::GetReflection()
      ->MutableUnknownFields(&AddRecord())
      ->AddLengthDelimited(otlp::LogRecord::kBodyFieldNumber, "\x0a\x7f");
  ASSERT_OK_AND_ASSIGN(const auto response, Send());
  EXPECT_EQ(response.partial_success().rejected_log_records(), 1);
  EXPECT_THAT(response.partial_success().error_message(), testing::HasSubstr("not valid"));
  EXPECT_EQ(Metric("events_total"), 7);
  EXPECT_EQ(Metric("truncated_events_total"), 4);
}

TEST_F(OtlpTest, ARequestPastALimitIsRefusedBeforeAnyOfItIsScored) {
  ASSERT_NO_FATAL_FAILURE(Start());
  AddLine("fine");
  const std::string fine = request_.SerializeAsString();
  EXPECT_THAT(Export(fine + "\x0a\x7f"), FailsWith(StatusCode::kInvalidArgument, "not valid OTLP"));
  EXPECT_THAT(Export(fine + std::string(kMaxOtlpBytes, '\0')),
              FailsWith(StatusCode::kResourceExhausted, "64 MiB once it is decompressed"));
  for (size_t index = 0; index < kMaxOtlpRecords; ++index) AddRecord();
  EXPECT_THAT(Send(), FailsWith(StatusCode::kInvalidArgument, "131072 records"));
  EXPECT_EQ(Metric("events_total"), 0);
}

TEST_F(OtlpTest, ScoreTakesEitherCompressionUpToItsLimit) {
  ASSERT_NO_FATAL_FAILURE(Start());
  for (const auto algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    const auto score = [&](size_t bytes) {
      grpc::ClientContext context;
      context.set_compression_algorithm(algorithm);
      v1::ScoreRequest request;
      request.add_events()->set_message(std::string(bytes, 'x'));
      v1::ScoreResponse response;
      return FromGrpc(scoring_->Score(&context, request, &response));
    };
    EXPECT_OK(score(1000));
    EXPECT_THAT(score(size_t{16} << 20), FailsWith(StatusCode::kResourceExhausted, "decompressed"));
  }
  EXPECT_EQ(Metric("events_total"), 2);
}

TEST_F(OtlpTest, OverloadIsUnavailableSoThatSendersRetryAndStalledOnesMakeRoom) {
  ASSERT_NO_FATAL_FAILURE(Start());
  AddLine("fine");
  using Factory = grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>;
  const auto channel = DirectChannel(server_->otlp_address()->ToString());
  // More than fit, none of which sends its request.
  std::array<grpc::ClientContext, 2 * OtlpExports::kMaxWaiting> contexts;
  std::vector<std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>>> silent;
  silent.reserve(contexts.size());
  for (grpc::ClientContext& context : contexts) {
    silent.emplace_back(Factory::Create(
        channel.get(), {kExport, grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
  }
  EXPECT_TRUE(Eventually([&] { return Metric(R"(errors_total{cause="refused"})") > 0; }));
  EXPECT_TRUE(Eventually([&] { return absl::IsUnavailable(Send().status()); }));
  ++hours_ahead_;
  EXPECT_TRUE(Eventually([&] { return Send().ok(); }));
  for (grpc::ClientContext& context : contexts) context.TryCancel();
}

TEST_F(OtlpTest, DamagedBytesAreReadOrRefusedAsProtobufWouldHaveThem) {
  AddLine("a line");
  Put(Put(*AddRecord().mutable_body(), "a"), "b").mutable_array_value()->add_values();
  Put(AddRecord().mutable_attributes(), "c").set_double_value(1);
  const std::string whole = request_.SerializeAsString();
  Random random(7);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = whole;
    bytes[random.Below(bytes.size())] = static_cast<char>(random.Below(256));
    int records = 0;
    const absl::Status status = ForEachLogRecord(bytes, [&](auto record, auto /*host*/) {
      v1::Event event;
      Envelope envelope;
      ++records;
      return ReadLogRecord(record, event, envelope);
    });
    otlp::ExportLogsServiceRequest parsed;
    if (!status.ok() || !parsed.ParseFromString(bytes)) continue;
    for (const otlp::ResourceLogs& resource : parsed.resource_logs()) {
      for (const otlp::ScopeLogs& scope : resource.scope_logs()) {
        records -= scope.log_records_size();
      }
    }
    EXPECT_EQ(records, 0) << round;
  }
}

}  // namespace
}  // namespace sparsecore
