#ifndef SPARSECORE_ENGINE_FEATURES_WORDS_H_
#define SPARSECORE_ENGINE_FEATURES_WORDS_H_

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"
#include "engine/base/hash.h"

namespace sparsecore {

// The inside of a piece of MaskedText.

inline bool IsWordByte(char c) { return absl::ascii_isalpha(c) || c == '#'; }

inline bool IsPunctuation(absl::string_view word) {
  return absl::ascii_isascii(word[0]) && !IsWordByte(word[0]);
}

// A word is a run of letters and masked numbers, a punctuation mark, or a character beyond ASCII,
// since Chinese has no spaces.
template <typename Visit>
void ForEachWord(absl::string_view piece, const Visit& visit) {
  const auto continues_character = [](char c) { return (c & 0xc0) == 0x80; };
  for (size_t begin = 0, end = 1; begin < piece.size(); begin = end++) {
    if (IsWordByte(piece[begin])) {
      while (end < piece.size() && IsWordByte(piece[end])) ++end;
    } else if (!absl::ascii_isascii(piece[begin])) {
      while (end < std::min(piece.size(), begin + 4) && continues_character(piece[end])) ++end;
    }
    visit(absl::string_view(piece.data() + begin, end - begin));
  }
}

// For name=value, calls visit(the name's hash, class) once for each class of character in the
// value: a quote is usual after some names and an injection after others.
template <typename Visit>
void ForEachAssignedClass(absl::string_view piece, const Visit& visit) {
  const size_t equals = piece.find('=');
  if (equals == absl::string_view::npos) return;
  const uint64_t name = HashBytes(piece.substr(0, equals));
  std::bitset<129> seen;
  for (const char c : piece.substr(equals + 1)) {
    const size_t kind =
        absl::ascii_isalpha(c) ? 'a' : std::min<size_t>(static_cast<uint8_t>(c), 128);
    if (!seen[kind]) visit(name, kind);
    seen[kind] = true;
  }
}

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_WORDS_H_
