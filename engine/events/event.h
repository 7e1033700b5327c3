#ifndef SPARSECORE_ENGINE_EVENTS_EVENT_H_
#define SPARSECORE_ENGINE_EVENTS_EVENT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"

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
inline constexpr absl::string_view kXml = "xml";

// In the order of ScoreResult.Format in scoring.proto.
inline constexpr std::array kAll = {kText,     kFields,   kJson,   kSyslog,    kCef,
                                    kLeef,     kKeyValue, kAuditd, kFilterlog, kFortigate,
                                    kSuricata, kWindows,  kZeek,   kXml};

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

// Which field plays a role, so that commands can say what they chose.
struct RoleOrigin {
  std::string field;  // Empty if none does, or if it came from a header or the format's own field.
  std::string rival;  // As good a candidate, which says something else.
};

// A part of the traffic that can move from one server to another, as a Kafka partition does.
struct Feed {
  uint32_t id = 0;  // 0 for traffic that is in none.
  // This server took it over lately, so a session that looks new may have begun on another.
  bool was_just_joined = false;
};
using FeedFilter = absl::FunctionRef<bool(uint32_t id)>;

// A parsed record.
struct Event {
  // One of formats::kAll: of what is innermost, when one format wraps another.
  absl::string_view format;

  // What features are made from: never the label, time or source field. Names are trimmed and in
  // lower case, nested ones joined with dots; values are trimmed and not empty. A message that has
  // no structure is one field, named kRawLineField.
  Record fields;

  std::optional<int64_t> time_micros;  // Since the Unix epoch.
  bool time_has_year = true;           // See Timestamp.
  std::string source;                  // Empty if none.

  // Unset if unknown, empty for normal traffic, else the attack's name in lower case.
  std::optional<std::string> attack;

  bool truncated = false;  // It was past a limit, and a part of it was left out.
  RoleOrigin time_origin;
  RoleOrigin source_origin;
  Feed feed;  // Its envelope's.
};

// What an event's transport knows of it, such as the address that a datagram came from.
struct Envelope {
  std::string sender;
  std::optional<int64_t> time_micros;
  bool sender_is_address = true;  // Otherwise it is a name that the sender chose.
  bool truncated = false;         // The transport has left a part of the event out.
  Feed feed;

  // What the event says of itself wins, and a role that the settings turn off stays off. An event
  // with no time gets no source either, so that it is scored alone, as it would be in a file.
  void Complete(const ParserSettings& settings, Event& event) const {
    event.feed = feed;
    if (truncated) event.truncated = true;
    if (!event.time_micros && !settings.time_field.empty()) event.time_micros = time_micros;
    if (event.source.empty() && !settings.source_field.empty() && event.time_micros) {
      event.source = sender;
    }
  }
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_EVENT_H_
