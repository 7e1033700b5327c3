#include "server/store/records.h"

#include "absl/strings/str_format.h"
#include "google/protobuf/util/time_util.h"

namespace sparsecore {

std::string NumberedKey(absl::string_view prefix, uint64_t number) {
  return absl::StrFormat("%s%010d", prefix, number);
}

google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(absl::ToUnixMillis(time));
}

absl::Status DamagedRecord(const Database& database, absl::string_view key) {
  return absl::DataLossError(absl::StrCat("the store in ", database.path(), " is damaged at ", key,
                                          "; restore it from a copy, or train into a new one"));
}

}  // namespace sparsecore
