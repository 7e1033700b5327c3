#ifndef SPARSECORE_SERVER_FINDINGS_FINDING_KEYS_H_
#define SPARSECORE_SERVER_FINDINGS_FINDING_KEYS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/numbers.h"
#include "server/store/records.h"

namespace sparsecore {

// This folder's keys in the store, which docs/operations.md describes.
inline constexpr char kFindingPrefix[] = "finding/";
inline constexpr char kAdoptedFindingPrefix[] = "finding-id/";
inline constexpr char kLastFindingKey[] = "finding-last";
inline constexpr char kSentFindingPrefix[] = "finding-sent/";
inline constexpr char kMutePrefix[] = "mute/";
inline constexpr char kLastMuteKey[] = "mute-last";

// Of a key that holds a number in decimal.
inline absl::StatusOr<uint64_t> ReadNumber(const Database& database, const std::string& key,
                                           uint64_t if_absent) {
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> text, database.Get(key));
  uint64_t number = if_absent;
  if (text && !absl::SimpleAtoi(*text, &number)) return DamagedRecord(database, key);
  return number;
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_FINDINGS_FINDING_KEYS_H_
