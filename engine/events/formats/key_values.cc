#include <algorithm>

#include "absl/strings/match.h"
#include "engine/events/formats/pair_scanner.h"
#include "engine/events/formats/splitters.h"
#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

// Whatever stands between the first value and the second key.
absl::string_view FindPairSeparator(absl::string_view line) {
  size_t at = KeySize(line) + 1;
  if (at < line.size() && (line[at] == '"' || line[at] == '\'')) {
    at += 1 + FindUnescaped(line.substr(at + 1), line[at]);
  }
  for (; at < line.size() && !absl::ascii_isspace(line[at]); ++at) {
    if (line[at] != ',' && line[at] != ';') continue;
    const absl::string_view next = absl::StripLeadingAsciiWhitespace(line.substr(at + 1));
    if (KeySize(next) > 0) return line.substr(at, 1);
  }
  return PairScanner::kWhiteSpace;
}

}  // namespace

bool SplitKeyValues(absl::string_view line, Record& fields, std::string& scratch) {
  if (KeySize(line) == 0) return false;
  size_t pairs = 0;
  size_t loose_words = 0;
  PairScanner scanner(line, {.separator = FindPairSeparator(line)});
  for (PairScanner::Pair pair; fields.size() <= kMaxFields && scanner.Next(pair);) {
    ++(pair.key.empty() ? loose_words : pairs);
    if (!pair.quoted) loose_words += std::ranges::count(pair.value, ' ');
    fields.Add(pair.key.empty() ? kRawLineField : pair.key,
               pair.quoted ? Unescaped(pair.value, "\"'\\", scratch) : pair.value);
  }
  // "x=1 is less than y=2" is a sentence.
  return pairs >= 2 && loose_words < pairs;
}

}  // namespace sparsecore
