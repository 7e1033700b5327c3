#ifndef SPARSECORE_ENGINE_EVENTS_EVENT_H_
#define SPARSECORE_ENGINE_EVENTS_EVENT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"

namespace sparsecore {

// A parsed record.
struct Event {
  // One of formats::kAll: of what is innermost, when one format wraps another.
  absl::string_view format;

  // What features are made from: never the label, time or source field. Names are trimmed and in
  // lower case, nested ones joined with dots; values are trimmed and not empty. A message that has
  // no structure is one field, named kRawLineField.
  Record fields;

  std::optional<int64_t> time_micros;  // Since the Unix epoch.
  std::string source;                  // Empty if none.

  // Unset if unknown, empty for normal traffic, else the attack's name in lower case.
  std::optional<std::string> attack;

  bool truncated = false;  // A value was longer than kMaxValueBytes, and its middle was left out.
  uint32_t parser_version = kParserVersion;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_EVENT_H_
