#include <chrono>
#include <string>
#include <vector>

#include "grpcpp/completion_queue.h"
#include "tests/server/serving.h"
#include "tests/support/loopback_socket.h"

namespace sparsecore {
namespace {

class OverloadTest : public ServingTest {
 protected:
  void SetUp() override {
    AddVersion(UntrainedModel(1));
    Start();
  }
};

TEST_F(OverloadTest, ClientsAreToldToHoldBackPast2048Calls) {
  const LoopbackSocket connection = LoopbackSocket::To(server_->address().port);
  connection.Send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
  const std::string max_concurrent_streams = {0, 3, 0, 0, 2048 >> 8, 0};
  EXPECT_THAT(connection.Receive(), testing::HasSubstr(max_concurrent_streams));
}

// A server that counted a cancelled call for too long would close the whole connection.
TEST_F(OverloadTest, EachCallOfABurstPastThatIsScoredOrRefusedOrTimesOut) {
  struct Call {
    grpc::ClientContext context;
    v1::ScoreResponse response;
    grpc::Status status;
  };
  v1::ScoreRequest request;
  ToWireEvent(records_.front(), *request.add_events());
  ASSERT_TRUE(ScoreOne().has_score());

  grpc::CompletionQueue completions;
  std::vector<Call> calls(6000);
  for (size_t index = 0; index < calls.size(); ++index) {
    Call& call = calls[index];
    if (index % 3 == 1) {
      call.context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(50));
    }
    scoring_->AsyncScore(&call.context, request, &completions)
        ->Finish(&call.response, &call.status, &call);
  }
  for (size_t ended = 0; ended < calls.size(); ++ended) {
    void* tag = nullptr;
    bool ok = false;
    ASSERT_TRUE(completions.Next(&tag, &ok));
  }

  for (size_t index = 0; index < calls.size(); ++index) {
    const Call& call = calls[index];
    if (call.status.ok()) {
      EXPECT_EQ(call.response.results_size(), 1);
    } else if (index % 3 != 1 || call.status.error_code() != grpc::DEADLINE_EXCEEDED) {
      EXPECT_THAT(FromGrpc(call.status),
                  FailsWith(absl::StatusCode::kUnavailable, "queue is full"));
    }
  }
  EXPECT_TRUE(ScoreOne().has_score());
}

}  // namespace
}  // namespace sparsecore
