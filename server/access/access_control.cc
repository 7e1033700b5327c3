#include "server/access/access_control.h"

#include <stop_token>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "server/net/address.h"

namespace sparsecore {
namespace {

std::string RightsText(Rights rights) {
  std::vector<absl::string_view> names;
  for (const auto& [name, right] : kRightNames) {
    if (Overlap(rights, right)) names.push_back(name);
  }
  return absl::StrJoin(names, " or ");
}

// Settings that would be ignored in silence, and leave the server more open than was meant.
absl::Status CheckAccessOptions(const AccessOptions& options) {
  const TlsPaths& tls = options.tls.paths;
  if (!options.tls.enabled() && !(tls.key.empty() && tls.authority.empty())) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  for (const auto& [name, identity] : options.identities) {
    if (identity.certificate_names.empty() || !tls.authority.empty()) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "the identity ", name, " has a certificate-name, which needs --tls-client-ca"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::string_view BearerToken(absl::string_view header) {
  constexpr absl::string_view kScheme = "bearer ";
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return {};
  return absl::StripAsciiWhitespace(header.substr(kScheme.size()));
}

absl::StatusOr<std::unique_ptr<AccessControl>> AccessControl::Open(const AccessOptions& options,
                                                                   Clock clock) {
  SC_RETURN_IF_ERROR(CheckAccessOptions(options));
  std::unique_ptr<AccessControl> access(new AccessControl());
  access->anonymous_scoring_ = options.anonymous_scoring;
  SC_ASSIGN_OR_RETURN(access->identities_, Identities::Open(options.identities));
  if (options.tls.enabled()) {
    SC_ASSIGN_OR_RETURN(access->tls_, TlsFiles::Open(options.tls));
  }
  SC_ASSIGN_OR_RETURN(access->audit_, AuditLog::Open(options.audit_log, std::move(clock)));
  access->reloader_.Start([self = access.get()](const std::stop_token&) {
    self->ReloadFiles();
    return absl::Seconds(1);
  });
  return access;
}

absl::StatusOr<AuditEntry> AccessControl::Admit(const Credentials& shown, absl::string_view action,
                                                Rights wanted) const {
  AuditEntry entry = {
      .who = AuditEntry::kAnonymous, .address = shown.address, .action = std::string(action)};
  absl::Status verdict = Judge(shown, wanted, entry.who);
  if (verdict.ok()) return entry;
  audit_->Deny(entry, verdict.message());
  return verdict;
}

bool AccessControl::WouldAdmit(const Credentials& shown, Rights wanted) const {
  std::string who;
  return Judge(shown, wanted, who).ok();
}

absl::Status AccessControl::Judge(const Credentials& shown, Rights wanted, std::string& who) const {
  // A wrong token is never the same as none: its sender should hear of the mistake.
  const Identities::Named* const named =
      shown.token ? identities_->FindByToken(*shown.token)
                  : identities_->FindByCertificate(shown.certificate_names);
  if (named != nullptr) {
    who = named->first;
    if (Grants(named->second.rights, wanted)) return absl::OkStatus();
    return absl::PermissionDeniedError(absl::StrCat("this needs the right ", RightsText(wanted),
                                                    ", which the identity ", who, " lacks"));
  }
  if (shown.token) {
    return absl::UnauthenticatedError(
        "the token is not one of this server's; send `authorization: Bearer TOKEN`");
  }
  if (!shown.certificate_names.empty()) {
    who = absl::StrCat("(certificate ", shown.certificate_names.front(), ")");
  }
  const bool open = identities_->empty();
  if ((open || anonymous_scoring_) && Overlap(wanted, Rights::kScore)) return absl::OkStatus();
  if (open && IsLoopback(shown.address)) return absl::OkStatus();
  if (open) {
    return absl::PermissionDeniedError(
        "this call is accepted from loopback only; run it on the server's host, against 127.0.0.1, "
        "or give the server identities");
  }
  return absl::UnauthenticatedError(
      absl::StrCat("this needs the token or the certificate of an identity with the right ",
                   RightsText(wanted), "; give --token-file, or --tls-cert and --tls-key"));
}

void AccessControl::ReloadFiles() {
  for (const auto& [name, outcome] : identities_->Reload()) {
    audit_->Record({.action = "ReloadTokens", .detail = "of " + name}, outcome);
  }
  if (const auto outcome = tls_ == nullptr ? std::nullopt : tls_->Reload()) {
    const std::string expiry = absl::FormatTime(tls_->current()->expires, absl::UTCTimeZone());
    audit_->Record({.action = "ReloadTls", .detail = "the certificate expires at " + expiry},
                   *outcome);
  }
}

void AccessControl::AddMetrics(MetricPage& page) const {
  audit_->AddMetrics(page);
  if (tls_ == nullptr) return;
  page.Family("tls_expiry_timestamp_seconds", "When the certificate in use expires.")
      .Value(absl::ToUnixSeconds(tls_->current()->expires));
  page.Family("tls_stale", "1 if the TLS files are broken, and earlier ones are in use.")
      .Value(tls_->stale());
}

}  // namespace sparsecore
