#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_HALF_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_HALF_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace sparsecore::ascend {

// The bits of an IEEE binary16 number. C++20 has no such type.
enum class Half : uint16_t {};

// Rounds to the nearest, and ties to even.
inline Half ToHalf(float value) {
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & 0x8000;
  const float size = std::abs(value);
  const auto bits = std::bit_cast<uint32_t>(size);
  if (std::isnan(size)) return static_cast<Half>(0x7e00);
  if (size >= 65520) return static_cast<Half>(sign | 0x7c00);
  // Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
  if (size < 0x1p-14F) {
    return static_cast<Half>(sign | (std::bit_cast<uint32_t>(size + 0.5F) & 0x7ff));
  }
  const uint32_t rebiased = bits - ((127 - 15) << 23);
  return static_cast<Half>(sign | (rebiased + 0xfff + (bits >> 13 & 1)) >> 13);
}

inline float ToFloat(Half half) {
  const auto bits = static_cast<uint32_t>(half);
  const uint32_t size = bits & 0x7fff;
  if (size > 0x7c00) return std::numeric_limits<float>::quiet_NaN();
  const float value = size == 0x7c00 ? std::numeric_limits<float>::infinity()
                                     : std::bit_cast<float>(size << 13) * 0x1p112F;
  return bits == size ? value : -value;
}

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_HALF_H_
