#include "server/net/syslog_receiver.h"

#include <linux/sock_diag.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <list>
#include <set>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "boost/asio/executor_work_guard.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/ssl/stream.hpp"
#include "boost/asio/steady_timer.hpp"
#include "engine/base/status.h"
#include "engine/events/formats/syslog_framer.h"
#include "server/net/sockets.h"
#include "server/net/syslog_inbox.h"
#include "server/net/tls_session.h"

namespace sparsecore {
namespace {

// Unless a member says otherwise, it belongs to the thread that runs io_.
class AsioSyslogReceiver final : public SyslogReceiver {
 public:
  AsioSyslogReceiver(SyslogOptions options, size_t max_connections, const TlsFiles* tls,
                     Hooks hooks)
      : options_(std::move(options)),
        max_connections_(max_connections),
        tls_(tls),
        hooks_(std::move(hooks)) {}
  ~AsioSyslogReceiver() override { Stop(); }

  absl::Status Listen();
  void Stop() override;
  SyslogAddresses addresses() const override { return options_.listen; }
  SyslogStats stats() const override;

 private:
  class Connection;

  bool Allows(const std::string& sender);
  void ReadDatagrams(Udp::socket& socket);
  void Accept(Tcp::socket socket, std::string sender, bool secure);
  void Take(absl::string_view text, const std::string& sender, bool truncated);
  void ResumeWaiting();
  void CloseAcceptor(Tcp::acceptor& acceptor, bool secure);
  void Drain();

  SyslogOptions options_;
  const size_t max_connections_;
  const TlsFiles* const tls_;
  const Hooks hooks_;

  // Any thread may read these.
  std::atomic<uint64_t> messages_ = 0;
  std::atomic<uint64_t> truncated_ = 0;
  std::atomic<uint64_t> overflowed_ = 0;
  std::atomic<uint64_t> not_allowed_ = 0;
  std::atomic<uint64_t> failed_handshakes_ = 0;
  std::atomic<uint64_t> open_ = 0;
  std::atomic<uint64_t> refused_ = 0;
  std::vector<int> udp_descriptors_;

  asio::io_context io_{1};
  std::list<Udp::socket> udp_;
  std::list<Tcp::acceptor> plain_;
  std::list<Tcp::acceptor> secure_;
  std::set<std::shared_ptr<Connection>> connections_;
  std::vector<std::shared_ptr<Connection>> waiting_;  // For room in the inbox.
  std::array<char, size_t{64} << 10> datagram_;
  SyslogInbox inbox_{options_, hooks_.deliver,
                     [this] { asio::post(io_, [this] { ResumeWaiting(); }); }};
  std::thread thread_;
};

// One sender's stream. While the inbox is full it holds one read and makes no more, so TCP slows
// the sender and nothing is lost.
class AsioSyslogReceiver::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(AsioSyslogReceiver& owner, Tcp::socket socket, std::string sender)
      : owner_(owner), socket_(std::move(socket)), sender_(std::move(sender)) {}

  void Read() {
    const auto done = [self = shared_from_this()](ErrorCode error, size_t size) {
      const bool closed = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
      if (error) return self->End(/*cut=*/!closed);
      self->unframed_ = size;
      self->Resume();
    };
    tls_ ? tls_->async_read_some(asio::buffer(buffer_), done)
         : socket_.async_read_some(asio::buffer(buffer_), done);
  }

  void Handshake(const TlsFiles& files) {
    tls_.emplace(socket_, context_.emplace(TlsContextOf(files)));
    // Never optional, since syslog has no tokens.
    if (files.asks_for_certificate()) AskForCertificate(*tls_->native_handle(), /*required=*/true);
    const auto self = shared_from_this();
    const auto limit = std::make_shared<asio::steady_timer>(owner_.io_, std::chrono::seconds(10));
    limit->async_wait([self](ErrorCode cancelled) {
      if (!cancelled) self->socket_.close(cancelled);
    });
    tls_->async_handshake(asio::ssl::stream_base::server, [self, limit](ErrorCode error) {
      limit->cancel();
      if (error) self->NoteFailedHandshake(error);
      !error && self->IsAdmitted() ? self->Read() : self->End(/*cut=*/false);
    });
  }

  void Resume() {
    if (owner_.inbox_.full()) return owner_.waiting_.push_back(shared_from_this());
    Frame();
    Read();
  }

  // Senders that watch for it, as rsyslog does, then keep the rest for their next connection.
  void AskToClose() {
    if (tls_ && SSL_is_init_finished(tls_->native_handle()) == 0) return;
    ErrorCode ignored;
    socket_.shutdown(Tcp::socket::shutdown_send, ignored);
  }

  // `cut` says that its sender did not end it, so a line with no end is not whole.
  void End(bool cut) {
    Frame();
    ErrorCode ignored;
    bool uncounted = cut && socket_.available(ignored) > 0;
    framer_.Finish([&](absl::string_view text, bool truncated) {
      owner_.Take(text, sender_, truncated || cut);
      uncounted = false;
    });
    if (uncounted) ++owner_.truncated_;
    socket_.close(ignored);
    owner_.connections_.erase(shared_from_this());
    owner_.open_ = owner_.connections_.size();
  }

  const std::string& sender() const { return sender_; }

 private:
  void NoteFailedHandshake(ErrorCode error) {
    const auto verdict = SSL_get_verify_result(tls_->native_handle());
    if (verdict != X509_V_OK) {
      owner_.hooks_.refused(sender_, absl::StrCat("the certificate is refused: ",
                                                  X509_verify_cert_error_string(verdict)));
    } else if (error.category() == asio::error::get_ssl_category() &&
               ERR_GET_REASON(error.value()) == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE) {
      owner_.hooks_.refused(sender_, "the sender showed no certificate");
    }
    ++owner_.failed_handshakes_;
  }

  bool IsAdmitted() {
    const SSL& session = *tls_->native_handle();
    return SSL_get0_peer_certificate(&session) == nullptr ||
           owner_.hooks_.admit(sender_, ClientCertificateNames(session));
  }

  void Frame() {
    const auto take = [this](absl::string_view text, bool cut) { owner_.Take(text, sender_, cut); };
    framer_.Feed({buffer_.data(), std::exchange(unframed_, 0)}, take);
  }

  AsioSyslogReceiver& owner_;
  Tcp::socket socket_;
  const std::string sender_;
  std::optional<asio::ssl::context> context_;
  std::optional<asio::ssl::stream<Tcp::socket&>> tls_;
  SyslogFramer framer_{kMaxMessageBytes};
  std::array<char, size_t{16} << 10> buffer_;
  size_t unframed_ = 0;  // Of buffer_.
};

absl::Status AsioSyslogReceiver::Listen() {
  constexpr int kReceiveBufferBytes = 8 << 20;  // The kernel holds it to net.core.rmem_max.
  auto& [udp, tcp, tls] = options_.listen;
  if (udp) {
    SC_ASSIGN_OR_RETURN(udp_, BindUdp(io_, *udp, "--syslog-udp"));
  }
  if (tcp) {
    SC_ASSIGN_OR_RETURN(plain_, BindTcp(io_, *tcp, "--syslog-tcp"));
  }
  if (tls) {
    SC_ASSIGN_OR_RETURN(secure_, BindTcp(io_, *tls, "--syslog-tls"));
  }
  for (Udp::socket& socket : udp_) {
    ErrorCode ignored;
    socket.set_option(Udp::socket::receive_buffer_size(kReceiveBufferBytes), ignored);
    socket.non_blocking(true, ignored);
    udp_descriptors_.push_back(socket.native_handle());
    ReadDatagrams(socket);
  }
  for (const bool secure : {false, true}) {
    for (Tcp::acceptor& acceptor : secure ? secure_ : plain_) {
      AcceptAll(acceptor, [this, secure](Tcp::socket socket, std::string sender) {
        Accept(std::move(socket), std::move(sender), secure);
      });
    }
  }
  thread_ = std::thread([this] { io_.run(); });
  return absl::OkStatus();
}

void AsioSyslogReceiver::Stop() {
  if (thread_.joinable()) {
    io_.stop();
    thread_.join();
    Drain();
  }
  for (const auto& connection : std::exchange(connections_, {})) connection->End(/*cut=*/true);
  inbox_.Close();
}

// The kernel acknowledges data even on connections that have not been accepted yet.
void AsioSyslogReceiver::CloseAcceptor(Tcp::acceptor& acceptor, bool secure) {
  ErrorCode error;
  acceptor.non_blocking(true, error);
  for (int left = asio::socket_base::max_listen_connections; left > 0 && !error; --left) {
    Tcp::socket socket(io_);
    Tcp::endpoint peer;
    acceptor.accept(socket, peer, error);
    if (!error) Accept(std::move(socket), AddressText(peer.address()), secure);
  }
  acceptor.close(error);
}

// Runs io_ on the caller's thread.
void AsioSyslogReceiver::Drain() {
  constexpr std::chrono::milliseconds kQuiet(200);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  io_.restart();
  const auto work = asio::make_work_guard(io_);
  for (Tcp::acceptor& acceptor : plain_) CloseAcceptor(acceptor, /*secure=*/false);
  for (Tcp::acceptor& acceptor : secure_) CloseAcceptor(acceptor, /*secure=*/true);
  for (const auto& connection : connections_) connection->AskToClose();
  while (std::chrono::steady_clock::now() < deadline) {
    if (!connections_.empty() && io_.run_one_for(kQuiet) > 0) continue;
    if (io_.poll_one() == 0 && waiting_.empty()) return;
  }
}

SyslogStats AsioSyslogReceiver::stats() const {
  SyslogStats stats = {messages_,    truncated_,         overflowed_,
                       not_allowed_, failed_handshakes_, {open_, refused_}};
  for (const int descriptor : udp_descriptors_) {
    std::array<uint32_t, SK_MEMINFO_VARS> memory{};
    socklen_t size = sizeof(memory);
    getsockopt(descriptor, SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
    stats.overflowed += memory[SK_MEMINFO_DROPS];
  }
  return stats;
}

bool AsioSyslogReceiver::Allows(const std::string& sender) {
  if (options_.Allows(sender)) return true;
  hooks_.refused(sender, "the sender is not in --syslog-allow");
  ++not_allowed_;
  return false;
}

void AsioSyslogReceiver::ReadDatagrams(Udp::socket& socket) {
  // A few at a time, so that a flood leaves the connections their turn.
  constexpr int kTurn = 64;
  for (int taken = 0; taken < kTurn; ++taken) {
    Udp::endpoint peer;
    ErrorCode error;
    const size_t size = socket.receive_from(asio::buffer(datagram_), peer, 0, error);
    if (error) {
      socket.async_wait(Udp::socket::wait_read,
                        [this, &socket](ErrorCode) { ReadDatagrams(socket); });
      return;
    }
    const std::string sender = AddressText(peer.address());
    absl::string_view text(datagram_.data(), size);
    text = text.substr(0, text.find_last_not_of(absl::string_view("\r\n\0", 3)) + 1);
    if (!Allows(sender) || text.empty()) continue;
    inbox_.full() ? void(++overflowed_) : Take(text, sender, /*truncated=*/false);
  }
  asio::post(io_, [this, &socket] { ReadDatagrams(socket); });
}

void AsioSyslogReceiver::Accept(Tcp::socket socket, std::string sender, bool secure) {
  if (!Allows(sender)) return;
  const auto is_senders = [&](const auto& other) { return other->sender() == sender; };
  if (connections_.size() >= max_connections_ ||
      std::cmp_greater_equal(std::ranges::count_if(connections_, is_senders),
                             ShareOfConnections(sender, max_connections_))) {
    ++refused_;
    return;
  }
  const auto connection = std::make_shared<Connection>(*this, std::move(socket), std::move(sender));
  connections_.insert(connection);
  open_ = connections_.size();
  secure ? connection->Handshake(*tls_) : connection->Read();
}

void AsioSyslogReceiver::Take(absl::string_view text, const std::string& sender, bool truncated) {
  truncated_ += truncated ? 1 : 0;
  inbox_.Add({std::string(text), sender, truncated});
  ++messages_;
}

void AsioSyslogReceiver::ResumeWaiting() {
  for (const auto& connection : std::exchange(waiting_, {})) connection->Resume();
}

}  // namespace

bool SyslogOptions::Allows(const std::string& sender) const {
  if (allowed.empty()) return IsLoopback(sender);
  return std::ranges::any_of(allowed, [&](const Subnet& from) { return from.Contains(sender); });
}

absl::StatusOr<std::unique_ptr<SyslogReceiver>> SyslogReceiver::Start(const SyslogOptions& options,
                                                                      size_t max_connections,
                                                                      const TlsFiles* tls,
                                                                      Hooks hooks) {
  if (options.listen.tls && tls == nullptr) {
    return absl::InvalidArgumentError("--syslog-tls needs --tls-cert and --tls-key");
  }
  for (const auto& address : {options.listen.udp, options.listen.tcp, options.listen.tls}) {
    if (!address || address->is_loopback() || !options.allowed.empty()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("say who may send syslog to ", address->ToString(),
                     " with --syslog-allow, such as 192.0.2.0/24, or ::/0 for anyone"));
  }
  auto listener =
      std::make_unique<AsioSyslogReceiver>(options, max_connections, tls, std::move(hooks));
  SC_RETURN_IF_ERROR(listener->Listen());
  return listener;
}

}  // namespace sparsecore
