#ifndef SPARSECORE_ENGINE_EVENTS_FORMATS_PAIR_SCANNER_H_
#define SPARSECORE_ENGINE_EVENTS_FORMATS_PAIR_SCANNER_H_

#include <cstddef>

#include "absl/strings/string_view.h"

namespace sparsecore {

// The size of the key that `text` starts with, if a '=' follows it; else 0.
size_t KeySize(absl::string_view text);

// Walks over key=value pairs in one pass. A bare value runs up to the separator before the next
// key, so it may hold spaces and '='.
class PairScanner {
 public:
  static constexpr absl::string_view kWhiteSpace = " ";  // As a separator, it stands for any.

  struct Syntax {
    absl::string_view separator = kWhiteSpace;
    bool quotes = true;  // Whether a value in "" or '' may hold what looks like further pairs.
  };

  struct Pair {
    absl::string_view key;    // Empty for words that belong to no pair.
    absl::string_view value;  // With its escapes, and without its quotes.
    bool quoted = false;
  };

  PairScanner(absl::string_view text, Syntax syntax) : rest_(text), syntax_(syntax) {}

  // Overwrites `pair` and returns true, or returns false at the end.
  bool Next(Pair& pair);

 private:
  size_t SeparatorSize(size_t at) const;
  void SkipSeparators();
  bool TakeQuoted(Pair& pair);
  absl::string_view TakeBare();

  absl::string_view rest_;
  Syntax syntax_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_FORMATS_PAIR_SCANNER_H_
