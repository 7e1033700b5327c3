#include "server/rpc/call_guard.h"

#include <optional>
#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "grpc/grpc_security_constants.h"
#include "grpcpp/client_context.h"
#include "server/access/access_control.h"
#include "server/net/address.h"
#include "server/rpc/calls.h"

namespace sparsecore {
namespace {

constexpr char kRelayKeyHeader[] = "relay-key";
constexpr char kRelayedAddressHeader[] = "relayed-address";
constexpr char kRelayedTokenHeader[] = "relayed-token-bin";
constexpr char kRelayedNameHeader[] = "relayed-name-bin";

// It never leaves the process, so only the process itself can speak for a caller.
const std::string& RelayKey() {
  static const auto& key = *new std::string([] {
    std::random_device entropy;
    std::uniform_int_distribution<uint64_t> draw;
    return absl::StrFormat("%016x%016x", draw(entropy), draw(entropy));
  }());
  return key;
}

std::optional<absl::string_view> HeaderOf(const grpc::ServerContext& context, const char* name) {
  const auto header = context.client_metadata().find(name);
  if (header == context.client_metadata().end()) return std::nullopt;
  return absl::string_view(header->second.data(), header->second.size());
}

Credentials RelayedCredentials(const grpc::ServerContext& context) {
  Credentials shown = {
      .address = std::string(HeaderOf(context, kRelayedAddressHeader).value_or("")),
      .token = HeaderOf(context, kRelayedTokenHeader)};
  const auto [first, end] = context.client_metadata().equal_range(kRelayedNameHeader);
  for (auto name = first; name != end; ++name) {
    shown.certificate_names.emplace_back(name->second.data(), name->second.size());
  }
  return shown;
}

Credentials CredentialsOf(const grpc::ServerContext& context, const TlsFiles* tls) {
  Credentials shown = {.address = PeerHost(context.peer())};
  if (shown.address.empty() && HeaderOf(context, kRelayKeyHeader) == RelayKey()) {
    return RelayedCredentials(context);
  }
  if (const auto header = HeaderOf(context, "authorization")) shown.token = BearerToken(*header);
  const bool mutual_tls = tls != nullptr && tls->asks_for_certificate();
  if (const auto session = mutual_tls ? context.auth_context() : nullptr) {
    for (const char* kind : {GRPC_X509_CN_PROPERTY_NAME, GRPC_PEER_DNS_PROPERTY_NAME,
                             GRPC_PEER_EMAIL_PROPERTY_NAME, GRPC_PEER_URI_PROPERTY_NAME}) {
      for (const grpc::string_ref& name : session->FindPropertyValues(kind)) {
        shown.certificate_names.emplace_back(name.data(), name.size());
      }
    }
  }
  return shown;
}

}  // namespace

void RelayCredentials(const Credentials& shown, grpc::ClientContext& call) {
  call.AddMetadata(kRelayKeyHeader, RelayKey());
  call.AddMetadata(kRelayedAddressHeader, shown.address);
  if (shown.token) call.AddMetadata(kRelayedTokenHeader, std::string(*shown.token));
  for (const std::string& name : shown.certificate_names) {
    call.AddMetadata(kRelayedNameHeader, name);
  }
}

std::optional<absl::string_view> TokenOf(const grpc::ServerContext& context) {
  return CredentialsOf(context, /*tls=*/nullptr).token;
}

CallGuard CallGuard::RefusingChanges(const absl::Status& why) const {
  CallGuard refusing = *this;
  refusing.refusal_ = &why;
  return refusing;
}

absl::StatusOr<AuditEntry> CallGuard::Admit(const grpc::ServerContext& context,
                                            absl::string_view call, Rights wanted) const {
  if (access_ == nullptr) return AuditEntry();
  return access_->Admit(CredentialsOf(context, access_->tls()), call, wanted);
}

bool CallGuard::WouldAdmit(const grpc::ServerContext& context, Rights wanted) const {
  return access_ == nullptr || access_->WouldAdmit(CredentialsOf(context, access_->tls()), wanted);
}

grpc::Status CallGuard::Run(const grpc::ServerContext& context, absl::string_view call,
                            Rights wanted, absl::FunctionRef<absl::Status()> handler) const {
  const absl::Status admitted = Admit(context, call, wanted).status();
  return ToGrpc(admitted.ok() ? handler() : admitted);
}

grpc::Status CallGuard::Change(const grpc::ServerContext& context, absl::string_view call,
                               Rights wanted,
                               absl::FunctionRef<absl::Status(AuditEntry&)> handler) const {
  absl::StatusOr<AuditEntry> entry = Admit(context, call, wanted);
  if (!entry.ok()) return ToGrpc(entry.status());
  const absl::Status outcome = refusal_ == nullptr ? handler(*entry) : *refusal_;
  if (access_ != nullptr) access_->audit().Record(*entry, outcome);
  return ToGrpc(outcome);
}

}  // namespace sparsecore
