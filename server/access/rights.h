#ifndef SPARSECORE_SERVER_ACCESS_RIGHTS_H_
#define SPARSECORE_SERVER_ACCESS_RIGHTS_H_

#include <array>
#include <cstdint>
#include <utility>

#include "absl/strings/string_view.h"

namespace sparsecore {

// A set of rights. Admin has the others, which are independent.
enum class Rights : uint8_t {
  kNone = 0,
  kScore = 1,
  kRead = 2,
  kFeedback = 4,
  kAdmin = 8,
  kFollow = 16
};

constexpr Rights operator|(Rights left, Rights right) {
  return static_cast<Rights>(static_cast<uint8_t>(left) | static_cast<uint8_t>(right));
}

constexpr bool Overlap(Rights left, Rights right) {
  return (static_cast<uint8_t>(left) & static_cast<uint8_t>(right)) != 0;
}

// Any one of `wanted` will do.
constexpr bool Grants(Rights held, Rights wanted) { return Overlap(held, wanted | Rights::kAdmin); }

inline constexpr std::array<std::pair<absl::string_view, Rights>, 5> kRightNames = {
    {{"score", Rights::kScore},
     {"read", Rights::kRead},
     {"feedback", Rights::kFeedback},
     {"follow", Rights::kFollow},
     {"admin", Rights::kAdmin}}};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ACCESS_RIGHTS_H_
