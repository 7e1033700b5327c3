#ifndef SPARSECORE_ENGINE_EVENTS_EVENT_FORMAT_H_
#define SPARSECORE_ENGINE_EVENTS_EVENT_FORMAT_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace sparsecore {
namespace formats {

inline constexpr absl::string_view kText = "text";      // A line that no parser reads.
inline constexpr absl::string_view kFields = "fields";  // A table's row, or a client's fields.
inline constexpr absl::string_view kJson = "json";
inline constexpr absl::string_view kSyslog = "syslog";  // A header, then free text.
inline constexpr absl::string_view kCef = "cef";
inline constexpr absl::string_view kLeef = "leef";
inline constexpr absl::string_view kKeyValue = "kv";
inline constexpr absl::string_view kAuditd = "auditd";
inline constexpr absl::string_view kFilterlog = "filterlog";
inline constexpr absl::string_view kFortigate = "fortigate";
inline constexpr absl::string_view kSuricata = "suricata";
inline constexpr absl::string_view kWindows = "windows";
inline constexpr absl::string_view kZeek = "zeek";

// In the order of ScoreResult.Format in scoring.proto.
inline constexpr std::array kAll = {kText,     kFields,   kJson,   kSyslog,    kCef,
                                    kLeef,     kKeyValue, kAuditd, kFilterlog, kFortigate,
                                    kSuricata, kWindows,  kZeek};

// The place of `format` in kAll, or the size of that.
constexpr size_t IndexOf(absl::string_view format) {
  size_t index = 0;
  while (index < kAll.size() && kAll[index] != format) ++index;
  return index;
}

}  // namespace formats

// How many events were read in each format.
class FormatCounts {
 public:
  // Ignores an index past formats::kAll, as a later release's server may send.
  void Count(size_t index) {
    if (index < counts_.size()) ++counts_[index];
  }
  void Count(absl::string_view format) { Count(formats::IndexOf(format)); }

  int64_t operator[](size_t index) const { return counts_[index]; }

 private:
  std::array<int64_t, formats::kAll.size()> counts_{};
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_EVENT_FORMAT_H_
