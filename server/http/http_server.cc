#include "server/http/http_server.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "boost/asio/post.hpp"
#include "boost/asio/ssl/stream.hpp"
#include "boost/asio/thread_pool.hpp"
#include "boost/asio/write.hpp"
#include "boost/beast/core/flat_buffer.hpp"
#include "boost/beast/core/tcp_stream.hpp"
#include "boost/beast/http.hpp"
#include "engine/base/status.h"
#include "server/net/sockets.h"
#include "server/net/tls_session.h"

namespace sparsecore {

namespace {

namespace beast = boost::beast;
namespace http = beast::http;

// Except where it says otherwise, all of it belongs to the thread that runs io_.
class BeastServer final : public HttpServer {
 public:
  BeastServer(Address address, HttpOptions options)
      : address_(std::move(address)), options_(std::move(options)) {}
  ~BeastServer() override { Stop(absl::ZeroDuration()); }

  absl::Status Listen(absl::string_view flag) {
    SC_ASSIGN_OR_RETURN(acceptors_, BindTcp(io_, address_, flag));
    return absl::OkStatus();
  }

  void Serve(std::map<std::string, HttpRoute> routes) override;
  void Stop(absl::Duration patience) override;
  Address address() const override { return address_; }
  ConnectionStats stats() const override { return {open_, evicted_}; }

 private:
  class Connection;

  void Accept(Tcp::socket socket, std::string peer);

  Address address_;
  const HttpOptions options_;
  std::map<std::string, HttpRoute> routes_;
  // Any thread may use these.
  std::stop_source abandon_;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> answering_ = 0;
  std::atomic<size_t> held_bytes_ = 0;
  std::atomic<uint64_t> open_ = 0;
  std::atomic<uint64_t> evicted_ = 0;

  asio::io_context io_{1};
  std::list<Tcp::acceptor> acceptors_;
  std::list<std::weak_ptr<Connection>> connections_;
  asio::thread_pool slow_routes_{options_.threads};
  std::thread thread_;
};

// Reads a request, answers it, and reads the next. Its pending operation keeps it alive.
class BeastServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(BeastServer& server, Tcp::socket socket, std::string peer)
      : server_(server), stream_(std::move(socket)), peer_(std::move(peer)) {
    ++server_.open_;
    ErrorCode ignored;
    stream_.socket().set_option(Tcp::no_delay(true), ignored);
    request_.local = AddressText(stream_.socket().local_endpoint(ignored).address());
    request_.peer = peer_;
    request_.stop = server_.abandon_.get_token();
  }
  ~Connection() {
    Hold(0);
    --server_.open_;
  }

  void Open() {
    const TlsFiles* const files = server_.options_.tls;
    if (files == nullptr) return ReadHead();
    tls_.emplace(stream_, context_.emplace(TlsContextOf(*files)));
    if (files->asks_for_certificate()) {
      AskForCertificate(*tls_->native_handle(), files->needs_certificate());
    }
    stream_.expires_after(std::chrono::seconds(20));
    tls_->async_handshake(
        asio::ssl::stream_base::server, [self = shared_from_this()](ErrorCode error) {
          if (error) return;
          self->request_.certificate_names = ClientCertificateNames(*self->tls_->native_handle());
          self->ReadHead();
        });
  }

  void Close() {
    closed_ = true;
    stream_.close();
  }

  std::chrono::steady_clock::time_point active() const { return active_; }
  const std::string& peer() const { return peer_; }

 private:
  // For a whole request, or a whole response. It is longer than the usual pause between scrapes.
  static constexpr std::chrono::seconds kPatience{75};

  // One type for every operation's next step, which keeps Beast quick to compile.
  using Step = std::function<void(ErrorCode, size_t)>;

  Step Then(void (Connection::*next)(ErrorCode)) {
    return [self = shared_from_this(), next](ErrorCode error, size_t) { (*self.*next)(error); };
  }

  template <typename Operation>
  void OnStream(const Operation& operation) {
    tls_ ? operation(*tls_) : operation(stream_);
  }

  void ReadHead() {
    constexpr uint32_t kMaxHeadBytes = 32 << 10;
    active_ = std::chrono::steady_clock::now();
    route_ = nullptr;
    parser_.emplace().header_limit(kMaxHeadBytes);
    parser_->body_limit(UINT64_MAX);  // Until the route is known.
    stream_.expires_after(kPatience);
    ReadSome();
  }

  void ReadSome() {
    OnStream([this](auto& stream) {
      http::async_read_some(stream, buffer_, *parser_, Then(&Connection::OnRead));
    });
  }

  void OnRead(ErrorCode error) {
    if (error == http::error::body_limit) return Write(TooLarge());
    if (error) {
      const bool malformed =
          error != http::error::end_of_stream &&
          error.category() == make_error_code(http::error::bad_method).category();
      if (malformed) Write({.status = 400, .body = error.message() + "\n"});
      return;
    }
    if (!parser_->is_header_done()) return ReadSome();
    if (route_ == nullptr) return OnHead();
    active_ = std::chrono::steady_clock::now();
    if (Hold(parser_->get().body().size()) > kMaxHeldBytes) {
      return Write({.status = 503, .body = "too many large requests are under way; try again\n"});
    }
    parser_->is_done() ? Answer() : ReadSome();
  }

  void OnHead() {
    if (std::optional<HttpResponse> refusal = ChooseRoute()) return Write(*std::move(refusal));
    if (parser_->is_done()) return Answer();
    parser_->body_limit(route_->max_body_bytes);
    constexpr size_t kReadBytes = size_t{64}
                                  << 10;  // Beast reads no more than its buffer has room for.
    buffer_.reserve(kReadBytes);
    if (!beast::iequals(parser_->get()[http::field::expect], "100-continue")) return ReadSome();
    static constexpr absl::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    OnStream([this](auto& stream) {
      asio::async_write(stream, asio::buffer(kContinue.data(), kContinue.size()),
                        Then(&Connection::OnRead));
    });
  }

  // Sets route_, or says why not.
  std::optional<HttpResponse> ChooseRoute() {
    const auto& head = parser_->get();
    request_.path = std::string(head.target().substr(0, head.target().find('?')));
    request_.headers.clear();
    for (const auto& field : head) {
      request_.headers.emplace(absl::AsciiStrToLower(std::string(field.name_string())),
                               std::string(field.value()));
    }
    if (const HttpScreen& screen = server_.options_.screen) {
      if (std::optional<HttpResponse> refusal = screen(request_)) return refusal;
    }
    const auto found = server_.routes_.find(request_.path);
    if (found == server_.routes_.end()) return HttpResponse{.status = 404, .body = "not found\n"};
    route_ = &found->second;
    const bool posts = route_->max_body_bytes > 0;
    if (posts ? head.method() != http::verb::post
              : head.method() != http::verb::get && head.method() != http::verb::head) {
      return HttpResponse{.status = 405,
                          .body = posts ? "use POST\n" : "use GET\n",
                          .headers = {{"Allow", posts ? "POST" : "GET, HEAD"}}};
    }
    if (std::optional<HttpResponse> refusal =
            route_->screen ? route_->screen(request_) : std::nullopt) {
      return refusal;
    }
    if (parser_->content_length().value_or(0) > route_->max_body_bytes) return TooLarge();
    return std::nullopt;
  }

  HttpResponse TooLarge() const {
    return {.status = 413,
            .body = absl::StrCat("the request is over the limit of ", route_->max_body_bytes >> 20,
                                 " MiB; send smaller batches\n")};
  }

  void Answer() {
    active_ = std::chrono::steady_clock::now();
    ++server_.answering_;
    is_answering_ = true;
    if (server_.stopping_) return Write({.status = 503, .body = "the server is stopping\n"});
    request_.body = std::move(parser_->get().body());
    if (!route_->slow) return Write(route_->answer(request_));
    asio::post(server_.slow_routes_, [self = shared_from_this()]() mutable {
      asio::io_context& io = self->server_.io_;
      HttpResponse made = self->closed_ ? HttpResponse() : self->route_->answer(self->request_);
      asio::post(io, [self = std::move(self), answer = std::move(made)]() mutable {
        self->Write(std::move(answer));
      });
    });
  }

  void Write(HttpResponse answer) {
    auto& request = parser_->get();
    std::string().swap(request.body());
    std::string().swap(request_.body);
    Hold(0);
    response_ = {static_cast<http::status>(answer.status), request.version(),
                 std::move(answer.body)};
    response_.set(http::field::content_type, answer.content_type);
    for (const auto& [name, value] : server_.options_.headers) response_.set(name, value);
    for (const auto& [name, value] : answer.headers) response_.set(name, value);
    response_.keep_alive(parser_->is_done() && request.keep_alive());
    response_.prepare_payload();
    if (request.method() == http::verb::head) response_.body().clear();
    stream_.expires_after(kPatience);
    OnStream([this](auto& stream) {
      http::async_write(stream, response_, Then(&Connection::OnWritten));
    });
  }

  void OnWritten(ErrorCode error) {
    if (std::exchange(is_answering_, false)) --server_.answering_;
    std::string().swap(response_.body());
    if (error) return;
    if (response_.keep_alive()) return ReadHead();
    stream_.socket().shutdown(Tcp::socket::shutdown_send, error);
    stream_.expires_after(std::chrono::seconds(2));
    Discard(error);
  }

  // To close with a body unread would reset the connection, and its sender might miss the answer.
  void Discard(ErrorCode error) {
    if (error) return;
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(size_t{16} << 10), Then(&Connection::Discard));
  }

  // Returns what all connections now hold.
  size_t Hold(size_t bytes) { return server_.held_bytes_ += bytes - std::exchange(held_, bytes); }

  BeastServer& server_;
  beast::tcp_stream stream_;
  const std::string peer_;
  std::optional<asio::ssl::context> context_;
  std::optional<asio::ssl::stream<beast::tcp_stream&>> tls_;
  beast::flat_buffer buffer_{size_t{256} << 10};  // Or the head of a chunk could be of any length.
  std::optional<http::request_parser<http::string_body>> parser_;
  const HttpRoute* route_ = nullptr;  // Once the head has been read.
  HttpRequest request_;
  size_t held_ = 0;
  bool is_answering_ = false;
  http::response<http::string_body> response_;
  std::chrono::steady_clock::time_point active_ = std::chrono::steady_clock::now();
  std::atomic<bool> closed_ = false;  // So that no slow route runs for it any more.
};

void BeastServer::Serve(std::map<std::string, HttpRoute> routes) {
  routes_ = std::move(routes);
  for (Tcp::acceptor& acceptor : acceptors_) {
    AcceptAll(acceptor, [this](Tcp::socket socket, std::string peer) {
      Accept(std::move(socket), std::move(peer));
    });
  }
  thread_ = std::thread([this] { io_.run(); });
}

void BeastServer::Stop(absl::Duration patience) {
  constexpr absl::Duration kStep = absl::Milliseconds(10);
  if (stopping_.exchange(true)) return;
  for (; answering_ > 0 && patience > absl::ZeroDuration(); patience -= kStep) {
    absl::SleepFor(kStep);
  }
  abandon_.request_stop();
  io_.stop();
  if (thread_.joinable()) thread_.join();
  slow_routes_.stop();
  slow_routes_.join();
  acceptors_.clear();
  for (const auto& each : connections_) {
    if (const auto connection = each.lock()) connection->Close();
  }
}

void BeastServer::Accept(Tcp::socket socket, std::string peer) {
  connections_.remove_if([](const auto& connection) { return connection.expired(); });
  const auto is_its = [&](const auto& connection) { return connection.lock()->peer() == peer; };
  const bool has_its_share =
      std::cmp_greater_equal(std::ranges::count_if(connections_, is_its),
                             ShareOfConnections(peer, options_.max_connections));
  if (!connections_.empty() && (has_its_share || connections_.size() == options_.max_connections)) {
    const auto idlest = std::ranges::min_element(connections_, {}, [&](const auto& connection) {
      return std::pair(has_its_share && !is_its(connection), connection.lock()->active());
    });
    if (const auto connection = idlest->lock()) connection->Close();
    connections_.erase(idlest);
    ++evicted_;
  }
  const auto connection = std::make_shared<Connection>(*this, std::move(socket), std::move(peer));
  connections_.push_back(connection);
  connection->Open();
}

}  // namespace

std::optional<absl::string_view> HttpRequest::header(const std::string& name) const {
  const auto found = headers.find(name);
  if (found == headers.end()) return std::nullopt;
  return found->second;
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Bind(const Address& address,
                                                             absl::string_view flag,
                                                             HttpOptions options) {
  auto server = std::make_unique<BeastServer>(address, std::move(options));
  SC_RETURN_IF_ERROR(server->Listen(flag));
  return server;
}

}  // namespace sparsecore
