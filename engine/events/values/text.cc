#include "engine/events/values/text.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace sparsecore {

std::string QuoteForError(absl::string_view text) {
  constexpr size_t kShownBytes = 60;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kShownBytes)),
                      text.size() > kShownBytes ? "...\"" : "\"");
}

absl::Status PastLimitError(absl::string_view what, size_t limit, absl::string_view unit,
                            absl::string_view remedy) {
  return absl::InvalidArgumentError(
      absl::StrCat(what, " is past the limit of ", limit, " ", unit, "; ", remedy));
}

}  // namespace sparsecore
