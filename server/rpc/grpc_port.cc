#include "server/rpc/grpc_port.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "grpc/grpc_security.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "proto/health.pb.h"

namespace sparsecore {
namespace {

// Has gRPC ask TlsFiles before each handshake. Its own watcher of files would take up a broken
// renewal, and refuse every connection from then on.
class ReloadingCredentials final : public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(const TlsFiles& files) : files_(files) {
    auto request = GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    if (files.asks_for_certificate()) request = GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
    if (files.needs_certificate()) {
      request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
    }
    credentials_ = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(request, Fetch, this));
  }
  ~ReloadingCredentials() override { grpc_server_credentials_release(credentials_); }

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), credentials_);
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<ReloadingCredentials*>(credentials);
    const std::shared_ptr<const TlsMaterial> now = self.files_.current();
    const MutexLock lock(self.mutex_);
    if (std::exchange(self.given_, now) == now) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair = {now->key.c_str(), now->certificate.c_str()};
    // gRPC aborts without an authority, even when it asks no client for a certificate.
    const std::string& authority = now->authority.empty() ? now->certificate : now->authority;
    *config = grpc_ssl_server_certificate_config_create(authority.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const TlsFiles& files_;
  grpc_server_credentials* credentials_ = nullptr;
  Mutex mutex_;
  std::shared_ptr<const TlsMaterial> given_ ABSL_GUARDED_BY(mutex_);
};

// These must be chosen before a builder is made.
grpc::ServerBuilder BuilderWithStandardServices() {
  grpc::EnableDefaultHealthCheckService(true);
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  return {};
}

}  // namespace

GrpcPort::GrpcPort(std::unique_ptr<ConnectionGate> gate, const TlsFiles* tls, int max_request_bytes)
    : builder_(BuilderWithStandardServices()), gate_(std::move(gate)) {
  builder_.SetMaxReceiveMessageSize(max_request_bytes);
  builder_.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // A connection that says nothing, or whose peer has vanished, gives its place back.
  builder_.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  builder_.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 30 * 60'000);
  // Past the memory, gRPC closes idle connections and then cancels calls.
  constexpr size_t kMaxBufferBytes = size_t{1} << 30;
  builder_.SetResourceQuota(
      grpc::ResourceQuota().Resize(kMaxBufferBytes).SetMaxThreads(kMaxThreads));
  // Clients queue what is past this, so it is above what the scoring queue takes before it refuses,
  // and above kMaxStreams. Far more would pile up inside gRPC, where each one slows the rest.
  builder_.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 2048);
  acceptor_ = builder_.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      tls == nullptr ? grpc::InsecureServerCredentials()
                     : std::make_shared<ReloadingCredentials>(*tls));
}

absl::Status GrpcPort::Start() {
  server_ = builder_.BuildAndStart();
  if (server_ == nullptr) return absl::InternalError("gRPC did not start; the log says why");
  SetServing("", false);
  gate_->Open([this](int descriptor) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = descriptor;
    acceptor_->HandleNewConnection(&connection);
  });
  return absl::OkStatus();
}

void GrpcPort::SetServing(const std::string& service, bool serving) const {
  server_->GetHealthCheckService()->SetServingStatus(service, serving);
}

std::shared_ptr<grpc::Channel> GrpcPort::InProcessChannel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return server_->InProcessChannel(arguments);
}

void GrpcPort::Drain() {
  server_->GetHealthCheckService()->Shutdown();
  gate_->Close();
}

void GrpcPort::Stop(absl::Time deadline) { server_->Shutdown(absl::ToChronoTime(deadline)); }

// gRPC does not pass its flag on. No request starts as gzip or zlib do: in protobuf the first is no
// tag, and the second would be field 15.
bool IsCompressed(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x1f\x8b") ||
         (bytes.size() > 2 && bytes[0] == 0x78 &&
          (0x7800 + static_cast<unsigned char>(bytes[1])) % 31 == 0);
}

absl::StatusOr<absl::string_view> RequestBytes::Take(grpc::ByteBuffer& wire, size_t max_bytes) {
  SC_ASSIGN_OR_RETURN(const absl::string_view bytes, Join(wire));
  return Inflate(bytes, max_bytes);
}

absl::StatusOr<absl::string_view> RequestBytes::Join(grpc::ByteBuffer& wire) {
  const bool whole =
      wire.TrySingleSlice(&received_).ok() || wire.DumpToSingleSlice(&received_).ok();
  wire.Clear();
  if (!whole) return absl::InvalidArgumentError("the call has no request that can be read");
  return absl::string_view(reinterpret_cast<const char*>(received_.begin()), received_.size());
}

absl::StatusOr<absl::string_view> RequestBytes::Inflate(absl::string_view bytes, size_t max_bytes) {
  if (!IsCompressed(bytes)) return bytes;

  google::protobuf::io::ArrayInputStream compressed(bytes.data(), static_cast<int>(bytes.size()));
  google::protobuf::io::GzipInputStream stream(&compressed);
  // Room that is never written costs nothing, where growing would hold two copies.
  constexpr size_t kMostDeflateGains = 1032;
  inflated_.reserve(std::min(max_bytes, bytes.size() * kMostDeflateGains));
  const void* piece = nullptr;
  for (int size = 0; stream.Next(&piece, &size);) {
    if (inflated_.size() + size > max_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the request is over the limit of ", max_bytes >> 20,
                       " MiB once it is decompressed; send smaller batches"));
    }
    inflated_.append(static_cast<const char*>(piece), size);
  }
  if (stream.ZlibErrorCode() != Z_STREAM_END) {
    return absl::InvalidArgumentError("the request's compression is damaged");
  }
  return absl::string_view(inflated_);
}

}  // namespace sparsecore
