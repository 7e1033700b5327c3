// CEF, and LEEF, which is much like it: a header between pipes, then key=value pairs.

#include <algorithm>
#include <cstdint>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "engine/events/formats/pair_scanner.h"
#include "engine/events/formats/splitters.h"
#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

// Takes "CEF:0|" or the like. Relays take the name for a syslog tag, and put a space after it or
// drop it; then the version must be one of `bare_versions`.
bool ConsumeFormatVersion(absl::string_view& line, absl::string_view name,
                          std::span<const absl::string_view> bare_versions, bool& named) {
  named = absl::ConsumePrefix(&line, name);
  if (!named) {
    for (const absl::string_view version : bare_versions) {
      if (absl::ConsumePrefix(&line, version)) return true;
    }
    return false;
  }
  const size_t end = line.find_first_not_of(" 0123456789.");
  if (end == absl::string_view::npos || line[end] != '|') return false;
  line.remove_prefix(end + 1);
  return true;
}

// The last pipe may be missing when no pairs follow.
bool ConsumePipedHeader(absl::string_view& line, std::span<const absl::string_view> names,
                        Record& fields, std::string& scratch) {
  for (const absl::string_view& name : names) {
    const size_t end = FindUnescaped(line, '|');
    if (end == line.size() && &name != &names.back()) return false;
    fields.Add(name, Unescaped(line.substr(0, end), "|\\", scratch));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return true;
}

// Neither format has quotes, but some writers put them around a value.
absl::string_view WithoutQuotes(absl::string_view value) {
  const bool quoted =
      value.size() >= 2 && value.front() == '"' && value.find('"', 1) == value.size() - 1;
  return quoted ? value.substr(1, value.size() - 2) : value;
}

void AddExtension(absl::string_view text, absl::string_view separator, absl::string_view escapes,
                  Record& fields, std::string& scratch) {
  PairScanner scanner(text, {.separator = separator, .quotes = false});
  for (PairScanner::Pair pair; fields.size() <= kMaxFields && scanner.Next(pair);) {
    fields.Add(pair.key.empty() ? kRawLineField : pair.key,
               Unescaped(WithoutQuotes(pair.value), escapes, scratch));
  }
}

// LEEF 2.0 may name its separator after the header: "^|", "x5E|" or "0x5E|".
char ConsumeLeefSeparator(absl::string_view& line) {
  const size_t end = line.substr(0, 7).find('|', absl::StartsWith(line, "||") ? 1 : 0);
  if (end == absl::string_view::npos) return '\t';
  absl::string_view written = line.substr(0, end);
  uint32_t code = '\t';
  if (written.size() == 1) {
    code = static_cast<uint8_t>(written[0]);
  } else if (!written.empty() && written != kEscapedTab) {
    absl::ConsumePrefix(&written, "0");
    if (!absl::ConsumePrefix(&written, "x") || !absl::SimpleHexAtoi(written, &code)) return '\t';
  }
  line.remove_prefix(end + 1);
  return static_cast<char>(code);
}

}  // namespace

bool SplitCef(absl::string_view line, Record& fields, std::string& scratch) {
  static constexpr absl::string_view kVersions[] = {"0|", "1|"};
  static constexpr absl::string_view kHeader[] = {"cef.vendor",    "cef.product", "cef.version",
                                                  "cef.signature", "cef.name",    "cef.severity"};
  bool named = false;
  if (!ConsumeFormatVersion(line, "CEF:", kVersions, named) ||
      !ConsumePipedHeader(line, kHeader, fields, scratch) || (!named && KeySize(Trim(line)) == 0)) {
    return false;
  }
  AddExtension(line, PairScanner::kWhiteSpace, "=\\|nr", fields, scratch);
  return true;
}

bool SplitLeef(absl::string_view line, Record& fields, std::string& scratch) {
  static constexpr absl::string_view kVersions[] = {"1.0|", "2.0|"};
  static constexpr absl::string_view kHeader[] = {"leef.vendor", "leef.product", "leef.version",
                                                  "leef.signature"};
  bool named = false;
  if (!ConsumeFormatVersion(line, "LEEF:", kVersions, named) ||
      !ConsumePipedHeader(line, kHeader, fields, scratch)) {
    return false;
  }
  const char chosen = ConsumeLeefSeparator(line);
  if (!named && KeySize(Trim(line)) == 0) return false;

  absl::string_view separator(&chosen, 1);
  if (chosen == '\t' && !absl::StrContains(line, chosen)) {
    separator = absl::StrContains(line, kEscapedTab) ? kEscapedTab : PairScanner::kWhiteSpace;
  }
  AddExtension(line, separator, "=", fields, scratch);
  return true;
}

}  // namespace sparsecore
