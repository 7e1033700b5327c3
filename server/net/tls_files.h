#ifndef SPARSECORE_SERVER_NET_TLS_FILES_H_
#define SPARSECORE_SERVER_NET_TLS_FILES_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "server/base/outage_log.h"

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's SSL_CTX.

namespace sparsecore {

// The paths of PEM files.
struct TlsPaths {
  std::string certificate;  // With any intermediates after it. It and the key go together.
  std::string key;
  std::string authority;  // Of the other side's certificates.
};

// What such files held at one moment, checked. It is immutable.
struct TlsMaterial {
  // An error names the file, and quotes none of it.
  static absl::StatusOr<std::shared_ptr<const TlsMaterial>> Read(const TlsPaths& paths);

  // Each is empty if it has no path.
  std::string certificate;
  std::string key;
  std::string authority;

  std::shared_ptr<ssl_ctx_st> context;  // Has the three, for either side of TLS 1.2 or later.
  absl::Time expires = absl::InfiniteFuture();
};

struct TlsOptions {
  TlsPaths paths;
  // With an authority: also let in gRPC clients that show no certificate, such as with a token.
  bool optional_client_certificate = false;

  bool enabled() const { return !paths.certificate.empty(); }
};

// The server's own files, as they change. Thread-safe.
class TlsFiles {
 public:
  static absl::StatusOr<std::unique_ptr<TlsFiles>> Open(const TlsOptions& options);

  // Takes up files that have changed. Files that are broken or half renewed leave the last good
  // ones in use. Returns the outcome if it or the files in use have changed. Only one thread may
  // call it.
  std::optional<absl::Status> Reload();

  // For each new connection.
  std::shared_ptr<const TlsMaterial> current() const;

  // Whether the certificate is for that host name or IP address.
  bool Certifies(const std::string& host) const;

  bool asks_for_certificate() const { return !options_.paths.authority.empty(); }
  bool needs_certificate() const {
    return asks_for_certificate() && !options_.optional_client_certificate;
  }
  bool stale() const { return stale_; }  // The last Reload() failed.

 private:
  explicit TlsFiles(TlsOptions options) : options_(std::move(options)) {}

  const TlsOptions options_;
  OutageLog outages_{"reloading the TLS files"};
  absl::Status last_outcome_;
  std::atomic<bool> stale_ = false;
  mutable Mutex mutex_;
  std::shared_ptr<const TlsMaterial> current_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_TLS_FILES_H_
