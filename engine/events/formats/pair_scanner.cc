#include "engine/events/formats/pair_scanner.h"

#include <array>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

// A table, as every byte of a line's keys and words is looked up.
constexpr std::array<bool, 256> kKeyBytes = [] {
  std::array<bool, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    const size_t lower = byte | 0x20;
    table[byte] = byte >= 0x80 || (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9');
  }
  for (const uint8_t sign : {'_', '.', '-', '[', ']'}) table[sign] = true;
  return table;
}();

bool StartsKey(char c) {
  return absl::ascii_isalpha(c) || c == '_' || c == '@' || !absl::ascii_isascii(c);
}

}  // namespace

size_t KeySize(absl::string_view text) {
  constexpr size_t kLongestKey = 128;
  if (text.empty() || !StartsKey(text.front())) return 0;
  size_t size = 1;
  while (size < text.size() && size < kLongestKey && kKeyBytes[static_cast<uint8_t>(text[size])]) {
    ++size;
  }
  return size < text.size() && text[size] == '=' ? size : 0;
}

bool PairScanner::Next(Pair& pair) {
  SkipSeparators();
  if (rest_.empty()) return false;
  pair = {.key = rest_.substr(0, KeySize(rest_))};
  if (!pair.key.empty()) rest_.remove_prefix(pair.key.size() + 1);
  if (pair.key.empty() || !TakeQuoted(pair)) pair.value = TakeBare();
  return true;
}

inline size_t PairScanner::SeparatorSize(size_t at) const {
  const absl::string_view separator = syntax_.separator;
  if (separator.front() == ' ') return absl::ascii_isspace(rest_[at]) ? 1 : 0;
  const bool found =
      rest_[at] == separator.front() && absl::StartsWith(rest_.substr(at), separator);
  return found ? separator.size() : 0;
}

void PairScanner::SkipSeparators() {
  while (!(rest_ = absl::StripLeadingAsciiWhitespace(rest_)).empty() && SeparatorSize(0) > 0) {
    rest_.remove_prefix(SeparatorSize(0));
  }
}

// Writers forget to escape the quotes in a value, so only one before a separator closes it.
bool PairScanner::TakeQuoted(Pair& pair) {
  if (!syntax_.quotes || rest_.empty() || (rest_[0] != '"' && rest_[0] != '\'')) return false;
  for (size_t at = 1; at < rest_.size(); ++at) {
    if (rest_[at] == '\\') {
      ++at;
    } else if (rest_[at] == rest_[0] && (at + 1 == rest_.size() || SeparatorSize(at + 1) > 0)) {
      pair.value = rest_.substr(1, at - 1);
      pair.quoted = true;
      rest_.remove_prefix(at + 1);
      return true;
    }
  }
  syntax_.quotes = false;  // Or each unclosed quote would cost a pass over the rest.
  return false;
}

absl::string_view PairScanner::TakeBare() {
  size_t end = 0;
  while (end < rest_.size()) {
    size_t next = end + SeparatorSize(end);
    if (next == end) {
      ++end;
      continue;
    }
    while (next < rest_.size() && rest_[next] == ' ') ++next;
    if (next == rest_.size() || KeySize(rest_.substr(next)) > 0) break;
    end = next;
  }
  const absl::string_view value = rest_.substr(0, end);
  rest_.remove_prefix(end);
  return Trim(value);
}

}  // namespace sparsecore
