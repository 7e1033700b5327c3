#ifndef SPARSECORE_ENGINE_EVENTS_VALUES_TEXT_H_
#define SPARSECORE_ENGINE_EVENTS_VALUES_TEXT_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace sparsecore {

// Without the white space at either end. Most values have none, and cost two comparisons.
inline absl::string_view Trim(absl::string_view text) {
  if (!text.empty() && text.front() > ' ' && text.back() > ' ') return text;
  return absl::StripAsciiWhitespace(text);
}

// Whether a trimmed name is the one that a setting gives. An empty setting names nothing.
inline bool IsNamed(absl::string_view name, absl::string_view setting) {
  setting = Trim(setting);
  return !name.empty() && name.size() == setting.size() && absl::EqualsIgnoreCase(name, setting);
}

// A user's text for an error message: in quotes, shortened, and in printable ASCII.
std::string QuoteForError(absl::string_view text);

// InvalidArgument: "`what` is past the limit of `limit` `unit`; `remedy`".
absl::Status PastLimitError(absl::string_view what, size_t limit, absl::string_view unit,
                            absl::string_view remedy);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_VALUES_TEXT_H_
