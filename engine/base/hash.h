#ifndef SPARSECORE_ENGINE_BASE_HASH_H_
#define SPARSECORE_ENGINE_BASE_HASH_H_

#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace sparsecore {

// Stored models depend on these values. They are the same in every process, build and processor,
// and must never change.

// XXH3, 64 bits.
uint64_t HashBytes(absl::string_view bytes);

// A hash of an ordered sequence of integers or enumerators.
template <typename Next, typename... Rest>
constexpr uint64_t Combine(uint64_t hash, Next next, Rest... rest) {
  hash = (std::rotl(hash, 23) ^ (static_cast<uint64_t>(next) + 1) * 0x9e3779b97f4a7c15) *
         0xbf58476d1ce4e5b9;
  hash ^= hash >> 31;
  if constexpr (sizeof...(rest) > 0) return Combine(hash, rest...);
  return hash;
}

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BASE_HASH_H_
