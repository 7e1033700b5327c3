#include "server/cli/output/words.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "fmt/format.h"

namespace sparsecore {

std::string WithCommas(int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string PerCent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string Counted(int64_t number, absl::string_view noun) {
  return absl::StrCat(WithCommas(number), " ", noun, number == 1 ? "" : "s");
}

std::string CountedEvents(uint64_t events) {
  return Counted(static_cast<int64_t>(events), "event");
}

std::string Ratio(double ratio) { return absl::StrFormat("%.4f", ratio); }

std::string UnlessZero(uint64_t number) { return number == 0 ? "" : absl::StrCat(number); }

std::string When(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

std::string InWords(const std::string& enumerator) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(enumerator), {{"_", " "}});
}

}  // namespace sparsecore
