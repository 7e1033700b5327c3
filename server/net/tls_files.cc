#include "server/net/tls_files.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <ctime>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "boost/asio/ssl/context.hpp"
#include "engine/base/status.h"
#include "server/base/files.h"
#include "server/net/sockets.h"

namespace sparsecore {
namespace {

absl::StatusOr<TlsMaterial> ReadPemFiles(const TlsPaths& paths) {
  if (paths.certificate.empty() != paths.key.empty()) {
    return absl::InvalidArgumentError("give --tls-cert and --tls-key together");
  }
  TlsMaterial material;
  if (!paths.certificate.empty()) {
    SC_ASSIGN_OR_RETURN(material.certificate, ReadSmallFile(paths.certificate));
    SC_ASSIGN_OR_RETURN(material.key, ReadSmallFile(paths.key));
  }
  if (!paths.authority.empty()) {
    SC_ASSIGN_OR_RETURN(material.authority, ReadSmallFile(paths.authority));
  }
  return material;
}

absl::Status NotPem(const std::string& path, absl::string_view wanted, ErrorCode error) {
  return absl::InvalidArgumentError(
      absl::StrCat(path, " is not ", wanted, " in PEM form (", error.message(), ")"));
}

absl::StatusOr<std::shared_ptr<const TlsMaterial>> CheckPemFiles(TlsMaterial material,
                                                                 const TlsPaths& paths) {
  const auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls);
  SSL_CTX* const native = context->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // Each connection proves itself against the files of its own time.
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(native, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(native, 0);
  // OpenSSL would ask the terminal for an encrypted key's password.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return -1; });

  ErrorCode error;
  if (!paths.certificate.empty()) {
    context->use_certificate_chain(asio::buffer(material.certificate), error);
    if (error) return NotPem(paths.certificate, "a certificate", error);
    std::tm expiry{};
    ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(native)), &expiry);
    material.expires = absl::FromTM(expiry, absl::UTCTimeZone());
    context->use_private_key(asio::buffer(material.key), asio::ssl::context::pem, error);
    if (error || SSL_CTX_check_private_key(native) != 1) {
      return NotPem(paths.key, "the unencrypted key of " + paths.certificate, error);
    }
  }
  if (!paths.authority.empty()) {
    context->add_certificate_authority(asio::buffer(material.authority), error);
    if (error || material.authority.empty()) return NotPem(paths.authority, "a certificate", error);
  }
  material.context = {context, native};
  return std::make_shared<const TlsMaterial>(std::move(material));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const TlsMaterial>> TlsMaterial::Read(const TlsPaths& paths) {
  SC_ASSIGN_OR_RETURN(TlsMaterial material, ReadPemFiles(paths));
  return CheckPemFiles(std::move(material), paths);
}

absl::StatusOr<std::unique_ptr<TlsFiles>> TlsFiles::Open(const TlsOptions& options) {
  std::unique_ptr<TlsFiles> files(new TlsFiles(options));
  const MutexLock lock(files->mutex_);
  SC_ASSIGN_OR_RETURN(files->current_, TlsMaterial::Read(options.paths));
  return files;
}

std::optional<absl::Status> TlsFiles::Reload() {
  const auto texts = [](const TlsMaterial& of) {
    return std::tie(of.certificate, of.key, of.authority);
  };
  const std::shared_ptr<const TlsMaterial> old = current();
  absl::Status status = [&] {
    SC_ASSIGN_OR_RETURN(TlsMaterial read, ReadPemFiles(options_.paths));
    if (texts(read) == texts(*old)) return absl::OkStatus();
    SC_ASSIGN_OR_RETURN(auto checked, CheckPemFiles(std::move(read), options_.paths));
    const MutexLock lock(mutex_);
    current_ = std::move(checked);
    return absl::OkStatus();
  }();
  outages_.Note(status);
  stale_ = !status.ok();
  if (std::exchange(last_outcome_, status) == status && current() == old) return std::nullopt;
  return status;
}

std::shared_ptr<const TlsMaterial> TlsFiles::current() const {
  const MutexLock lock(mutex_);
  return current_;
}

bool TlsFiles::Certifies(const std::string& host) const {
  const std::shared_ptr<const TlsMaterial> material = current();
  X509* const certificate = SSL_CTX_get0_certificate(material->context.get());
  return X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1 ||
         X509_check_ip_asc(certificate, host.c_str(), 0) == 1;
}

}  // namespace sparsecore
