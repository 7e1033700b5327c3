#ifndef SPARSECORE_SERVER_ACCESS_IDENTITIES_H_
#define SPARSECORE_SERVER_ACCESS_IDENTITIES_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/mutex.h"
#include "server/base/outage_log.h"

namespace sparsecore {

// A set of rights. Admin has the others, which are independent.
enum class Rights : uint8_t {
  kNone = 0,
  kScore = 1,
  kRead = 2,
  kFeedback = 4,
  kAdmin = 8,
  kFollow = 16
};

constexpr Rights operator|(Rights left, Rights right) {
  return static_cast<Rights>(static_cast<uint8_t>(left) | static_cast<uint8_t>(right));
}

constexpr bool Overlap(Rights left, Rights right) {
  return (static_cast<uint8_t>(left) & static_cast<uint8_t>(right)) != 0;
}

inline constexpr Rights kAnyRight =
    Rights::kScore | Rights::kRead | Rights::kFeedback | Rights::kFollow;
// Any one of `wanted` will do.
constexpr bool Grants(Rights held, Rights wanted) { return Overlap(held, wanted | Rights::kAdmin); }

inline constexpr std::array<std::pair<absl::string_view, Rights>, 5> kRightNames = {
    {{"score", Rights::kScore},
     {"read", Rights::kRead},
     {"feedback", Rights::kFeedback},
     {"follow", Rights::kFollow},
     {"admin", Rights::kAdmin}}};

// Whoever shows one of its tokens, or a verified certificate with one of its names.
struct Identity {
  std::string token_file;
  std::vector<std::string> certificate_names;
  Rights rights = Rights::kNone;
};

using IdentitiesByName = std::map<std::string, Identity>;

// Takes in one NAME.KEY=VALUE. An error never quotes the value, in case it is a secret.
absl::Status SetIdentityKey(absl::string_view setting, IdentitiesByName& identities);

// The tokens in a file, one a line. With two, a sender can move from an old one to a new one.
absl::StatusOr<std::vector<std::string>> ReadTokenFile(const std::string& path);

// Finds identities by their credentials, as their token files change. Thread-safe.
class Identities {
 public:
  using Named = IdentitiesByName::value_type;

  static absl::StatusOr<std::unique_ptr<Identities>> Open(IdentitiesByName identities);

  // Reads the token files again, and returns the outcome for each name whose tokens or outcome
  // changed. A file gives its valid lines, and none if it is gone; one that can't be read leaves
  // the last ones in use. Only one thread may call it.
  std::map<std::string, absl::Status> Reload();

  bool empty() const { return identities_.empty(); }

  // Null if there is none.
  const Named* FindByToken(absl::string_view token) const;
  const Named* FindByCertificate(std::span<const std::string> names) const;

 private:
  struct Reading {
    std::vector<std::string> tokens;
    absl::Status status;

    bool operator==(const Reading&) const = default;
  };
  using Tokens = std::map<const Named*, Reading>;

  explicit Identities(IdentitiesByName identities) : identities_(std::move(identities)) {}

  // Fills in what it can, and returns the first failure.
  absl::Status ReadTokens(Tokens& tokens) const;

  const IdentitiesByName identities_;
  OutageLog outages_{"reloading tokens"};
  mutable Mutex mutex_;
  Tokens tokens_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ACCESS_IDENTITIES_H_
