#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "absl/time/clock.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/impl/client_unary_call.h"
#include "proto/scoring.grpc.pb.h"
#include "server/scoring/wire_request.h"
#include "tests/e2e/product.h"
#include "tests/support/direct_channel.h"

namespace sparsecore {
namespace {

using testing::HasSubstr;

class GrpcTest : public ProductTest {
 protected:
  static v1::ScoreRequest RequestOf(const std::string& line, int copies = 1) {
    v1::ScoreRequest request;
    for (int copy = 0; copy < copies; ++copy) request.add_events()->set_message(line);
    return request;
  }

  grpc::Status Score(const v1::ScoreRequest& request) {
    grpc::ClientContext context;
    return stub_.Score(&context, request, &response_);
  }

  // For the standard services, in their wire format. Returns the encoded reply.
  std::string CallStandard(const char* method, const std::string& encoded_request) {
    google::protobuf::BoolValue request;  // Any message carries fields that it does not know.
    request.ParseFromString(encoded_request);
    google::protobuf::BoolValue reply;
    grpc::ClientContext context;
    const grpc::Status status = grpc::internal::BlockingUnaryCall(
        channel_.get(), {method, grpc::internal::RpcMethod::NORMAL_RPC}, &context, request, &reply);
    EXPECT_TRUE(status.ok()) << status.error_message();
    return reply.SerializeAsString();
  }

  ServerProcess server_{store_};
  const std::shared_ptr<grpc::Channel> channel_ = DirectChannel(server_.address());
  v1::Scoring::Stub stub_{channel_};
  v1::ScoreResponse response_;
};

TEST_F(GrpcTest, APipelinedStreamGetsTheScoresOfTheFileInOrder) {
  grpc::ClientContext context;
  const auto stream = stub_.ScoreStream(&context);
  std::thread writer([&] {
    std::ifstream file(events_);
    for (std::string line; std::getline(file, line);) stream->Write(RequestOf(line));
    stream->WritesDone();
  });
  for (const Json& expected : JsonLines(Output({"score", events_, "--store", store_}))) {
    EXPECT_TRUE(stream->Read(&response_) &&
                response_.results(0).score() == expected["score"].get<float>())
        << expected;
  }
  writer.join();
  EXPECT_FALSE(stream->Read(&response_));
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(GrpcTest, AnEventScoresTheSameAsALineAndAsFields) {
  std::vector<float> scores[2];
  for (const int second : {0, 1, 9}) {
    v1::ScoreRequest line;
    line.add_events()->set_text(R"({"source":"pump","time":"2024-01-01T00:00:0)" +
                                std::to_string(second) + R"(.5Z","flow":4})");
    v1::ScoreRequest fields;
    fields.set_history_scope(1);
    v1::Event& event = *fields.add_events();
    event.set_source("pump");
    event.mutable_time()->set_seconds(1'704'067'200 + second);
    event.mutable_time()->set_nanos(500'000'000);
    event.add_fields()->set_name("Flow");
    event.mutable_fields(0)->set_value("4");

    ASSERT_TRUE(Score(line).ok());
    scores[0].push_back(response_.results(0).score());
    ASSERT_TRUE(Score(fields).ok());
    scores[1].push_back(response_.results(0).score());
  }
  EXPECT_EQ(scores[0], scores[1]);
  EXPECT_NE(scores[0].front(), scores[0].back()) << "history should matter";
}

TEST_F(GrpcTest, RequestsPastALimitAreRefusedAndServingGoesOn) {
  EXPECT_EQ(Score(RequestOf("x", kMaxRequestEvents + 1)).error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(Score(RequestOf(std::string(kMaxRequestBytes, 'x'))).error_code(),
            grpc::RESOURCE_EXHAUSTED);
  EXPECT_TRUE(Score({}).ok());
  ASSERT_TRUE(Score(RequestOf("")).ok());
  EXPECT_TRUE(response_.results(0).has_score());
  EXPECT_EQ(server_.Metric(R"(sparsecore_errors_total{cause="bad_request"})"), 1);
}

TEST_F(GrpcTest, AnswersHealthChecksAndReflection) {
  const std::string serving = "\x08\x01";
  EXPECT_EQ(CallStandard("/grpc.health.v1.Health/Check", ""), serving);
  EXPECT_EQ(CallStandard("/grpc.health.v1.Health/Check", "\x0a\x15sparsecore.v1.Scoring"), serving);

  const char* reflect = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  const std::string list_services = "\x3a\x01*";
  EXPECT_THAT(CallStandard(reflect, list_services), HasSubstr("sparsecore.v1.Admin"));
  const std::string describe = "\x22\x15";  // A symbol of 21 bytes.
  EXPECT_THAT(CallStandard(reflect, describe + "sparsecore.v1.Scoring"), HasSubstr("ScoreStream"));
  EXPECT_THAT(CallStandard(reflect, describe + "grpc.health.v1.Health"), HasSubstr("NOT_SERVING"));
}

TEST_F(GrpcTest, MetricsMatchWhatCallersSaw) {
  const size_t alerts = Lines(Output({"score", events_, "--server", server_.address(),
                                      "--alerts-only", "--batch", "100"}))
                            .size();
  EXPECT_EQ(server_.Metric("sparsecore_events_total"), kEvents);
  EXPECT_EQ(server_.Metric("sparsecore_alerts_total"), alerts);
  EXPECT_EQ(server_.Metric("sparsecore_score_count"), kEvents);
  EXPECT_EQ(server_.Metric(R"(sparsecore_latency_seconds_count{stage="queue"})"), kEvents / 100);
  EXPECT_EQ(server_.Metric(R"(sparsecore_latency_seconds_count{stage="total"})"), kEvents / 100);
  EXPECT_GT(server_.Metric(R"(sparsecore_latency_seconds_sum{stage="model"})"), 0);
  EXPECT_EQ(server_.Metric("sparsecore_queue_events"), 0);
  const Json model = Json::parse(Output({"models", "show", "--server", server_.address()}));
  EXPECT_DOUBLE_EQ(server_.Metric(R"(sparsecore_model_sparsity_ratio{part="encoder"})"),
                   model["sparsity"]["encoder"]);
}

TEST_F(GrpcTest, SigtermEndsAnIdleStreamAndExitsCleanly) {
  grpc::ClientContext context;
  const auto stream = stub_.ScoreStream(&context);
  ASSERT_TRUE(stream->Write(RequestOf("pump 3 pressure high")) && stream->Read(&response_));
  server_.Signal(SIGTERM);
  EXPECT_FALSE(stream->Read(&response_));
  const grpc::Status status = stream->Finish();
  EXPECT_EQ(status.error_code(), grpc::UNAVAILABLE);
  EXPECT_THAT(status.error_message(), HasSubstr("shutting down"));
  EXPECT_EQ(server_.Wait().code, 0);
}

TEST_F(GrpcTest, SigtermLetsACallThatIsUnderWayFinish) {
  std::atomic<bool> done = false;
  std::thread caller([&] {
    EXPECT_TRUE(Score(RequestOf("pump 3 pressure high", 4000)).ok());
    done = true;
  });
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  // With no pause, or the call could be over before the signal.
  while (!done && server_.Metric("sparsecore_events_total") == 0 && absl::Now() < deadline) {
    std::this_thread::yield();
  }
  EXPECT_LT(absl::Now(), deadline);
  server_.Signal(SIGTERM);
  caller.join();
  EXPECT_EQ(response_.results_size(), 4000);
  EXPECT_EQ(server_.Wait().code, 0);
}

}  // namespace
}  // namespace sparsecore
