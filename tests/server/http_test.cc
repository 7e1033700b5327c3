#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "server/http/http_server.h"
#include "tests/support/eventually.h"
#include "tests/support/loopback_socket.h"

namespace sparsecore {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class HttpTest : public testing::Test {
 protected:
  HttpTest() {
    const auto slow = [this](const HttpRequest&) {
      slow_began_ = true;
      EXPECT_TRUE(Eventually([this] { return slow_may_end_.load(); }));
      return HttpResponse{.body = "at last"};
    };
    server_->Serve({{"/ready", {[](const HttpRequest&) { return HttpResponse{.body = "yes"}; }}},
                    {"/slow", {slow, true}}});
  }

  LoopbackSocket Connect(const std::string& bytes) const {
    LoopbackSocket connection = LoopbackSocket::To(server_->address().port);
    if (!bytes.empty()) connection.Send(bytes);
    return connection;
  }

  std::string Ask(const std::string& request) const {
    return Connect(request + " HTTP/1.0\r\n\r\n").ReceiveAll();
  }

  std::atomic<bool> slow_began_ = false;
  std::atomic<bool> slow_may_end_ = false;
  const std::unique_ptr<HttpServer> server_ = HttpServer::Bind({"127.0.0.1", 0}, "--flag").value();
};

TEST_F(HttpTest, AnswersGetAndHeadAndRefusesTheRest) {
  EXPECT_THAT(Ask("GET /ready?verbose"), EndsWith("\r\n\r\nyes"));
  EXPECT_THAT(Ask("HEAD /ready"), EndsWith("Content-Length: 3\r\n\r\n"));
  EXPECT_THAT(Ask("GET /other"), HasSubstr(" 404 "));
  EXPECT_THAT(Ask("POST /ready"), HasSubstr(" 405 "));
  EXPECT_THAT(Ask("\x01"), HasSubstr(" 400 "));
}

TEST_F(HttpTest, AConnectionServesOneRequestAfterAnother) {
  const std::string replies =
      Connect("GET /ready HTTP/1.1\r\n\r\nGET /other HTTP/1.1\r\nConnection: close\r\n\r\n")
          .ReceiveAll();
  EXPECT_THAT(replies, HasSubstr("yesHTTP/1.1 404"));
}

TEST_F(HttpTest, AProbeGetsInPastAnyNumberOfIdleConnections) {
  std::vector<LoopbackSocket> idle;
  for (size_t index = 0; index < HttpOptions().max_connections + 10; ++index) {
    idle.push_back(Connect(index % 2 == 0 ? "" : "GET /rea"));
  }
  EXPECT_THAT(Ask("GET /ready"), EndsWith("yes"));
  EXPECT_EQ(idle.front().Receive(), "");
}

TEST_F(HttpTest, ASlowRouteHoldsUpNoQuickOne) {
  const LoopbackSocket slow = Connect("GET /slow HTTP/1.0\r\n\r\n");
  ASSERT_TRUE(Eventually([this] { return slow_began_.load(); }));
  EXPECT_THAT(Ask("GET /ready"), EndsWith("yes"));
  slow_may_end_ = true;
  EXPECT_THAT(slow.ReceiveAll(), EndsWith("at last"));
}

}  // namespace
}  // namespace sparsecore
