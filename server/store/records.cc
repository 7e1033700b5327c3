#include "server/store/records.h"

#include "absl/strings/str_format.h"

namespace sparsecore {

std::string NumberedKey(absl::string_view prefix, uint64_t number) {
  return absl::StrFormat("%s%010d", prefix, number);
}

absl::Status DamagedRecord(const Database& database, absl::string_view key) {
  return absl::DataLossError(absl::StrCat("the store in ", database.path(), " is damaged at ", key,
                                          "; restore a backup, or train into a new one"));
}

}  // namespace sparsecore
