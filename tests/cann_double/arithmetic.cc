#include "tests/cann_double/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace cann_double {
namespace {

constexpr uint16_t kPoisonedHalf = 0xffff;
constexpr char kUnwritten[] = "reading memory that nothing has written";
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// By the definition of binary16.
Values EveryHalf() {
  Values values(1 << 16);
  for (int bits = 0; bits < 1 << 15; ++bits) {
    const int exponent = bits >> 10;
    const auto fraction = static_cast<float>(bits & 1023);
    float value = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) value = fraction == 0 ? kInfinity : std::nanf("");
    values[bits] = value;
    values[bits | 1 << 15] = -value;
  }
  return values;
}

uint16_t RoundToHalf(float value) {
  const int32_t bits = std::bit_cast<int32_t>(value) & 0x7fff'ffff;
  const int32_t size = std::min(bits, 0x4780'0000);  // 65536, which gives infinity's code.
  const int32_t exponent = std::max((size >> 23) - 127, -14);
  // Counted in steps of the last place. Adding 2^23 has the processor round that to a whole number.
  const auto scale = std::bit_cast<float>((127 + 10 - exponent) << 23);
  const float steps = std::bit_cast<float>(size) * scale + 0x1p23F - 0x1p23F;
  const int32_t code = ((exponent + 14) << 10) + static_cast<int32_t>(steps);
  return (std::bit_cast<uint32_t>(value) >> 31 << 15) + code + (bits > 0x7f80'0000 ? 0x200 : 0);
}

// A view as rows of equal length, each with the offset in memory of its first element.
struct Rows {
  static Rows Of(const Tensor& tensor) {
    if (IsContiguous(tensor)) return {{0}, Elements(tensor.dims), 1};
    Rows rows = {{0}, tensor.dims.back(), tensor.strides.back()};
    for (size_t dim = 0; dim + 1 < tensor.dims.size(); ++dim) {
      for (const int64_t start : std::exchange(rows.starts, {})) {
        for (int64_t i = 0; i < tensor.dims[dim]; ++i) {
          rows.starts.push_back(start + i * tensor.strides[dim]);
        }
      }
    }
    return rows;
  }

  static Rows Of(const Tensor& table, Dims ids) {
    for (int64_t& id : ids) id *= table.strides[0];
    return {std::move(ids), table.dims[1], table.strides[1]};
  }

  // Calls visit(index in row-major order, offset in memory) for each element. A transposed view is
  // walked a few columns at a time, for the cache's sake.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    const int64_t strip = step > 1 ? 16 : length;
    for (int64_t first = 0; first < length; first += strip) {
      const int64_t end = std::min(first + strip, length);
      for (int64_t row = 0; row < std::ssize(starts); ++row) {
        for (int64_t i = first; i < end; ++i) visit(row * length + i, starts[row] + i * step);
      }
    }
  }

  Dims starts;
  int64_t length = 0;
  int64_t step = 0;
};

Values Read(const Tensor& tensor, const Rows& rows) {
  if (tensor.type == kFloat) {
    const auto* data = reinterpret_cast<const uint32_t*>(Machine::Get().OnDevice(tensor.range));
    Values values(rows.starts.size() * rows.length);
    uint32_t highest = 0;
    rows.ForEach([&](int64_t index, int64_t offset) {
      highest = std::max(highest, data[offset]);
      values[index] = std::bit_cast<float>(data[offset]);
    });
    Require(highest != UINT32_MAX, kVectorFault, kUnwritten);
    return values;
  }
  static const Values kHalves = EveryHalf();
  const auto* data = reinterpret_cast<const uint16_t*>(Machine::Get().OnDevice(tensor.range));
  Values values(rows.starts.size() * rows.length);
  uint16_t highest = 0;
  rows.ForEach([&, halves = kHalves.data()](int64_t index, int64_t offset) {
    highest = std::max(highest, data[offset]);
    values[index] = halves[data[offset]];
  });
  Require(highest != kPoisonedHalf, kVectorFault, kUnwritten);
  return values;
}

void Write(std::span<const float> values, const Tensor& tensor, const Rows& rows) {
  std::byte* const data = Machine::Get().OnDevice(tensor.range);
  if (tensor.type == kFloat) {
    return rows.ForEach([&](int64_t index, int64_t offset) {
      reinterpret_cast<float*>(data)[offset] = values[index];
    });
  }
  std::vector<uint16_t> halves(values.size());
  for (size_t i = 0; i < values.size(); ++i) halves[i] = RoundToHalf(values[i]);
  rows.ForEach([&](int64_t index, int64_t offset) {
    reinterpret_cast<uint16_t*>(data)[offset] = halves[index];
  });
}

}  // namespace

int64_t Elements(const Dims& dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) count *= dim;
  return count;
}

bool IsContiguous(const Tensor& tensor) {
  int64_t stride = 1;
  for (int64_t dim = std::ssize(tensor.dims) - 1; dim >= 0; stride *= tensor.dims[dim--]) {
    if (tensor.dims[dim] > 1 && tensor.strides[dim] != stride) return false;
  }
  return true;
}

Tensor Permuted(const Tensor& tensor, const Dims& order) {
  Tensor view = tensor;
  for (size_t dim = 0; dim < order.size(); ++dim) {
    view.dims[dim] = tensor.dims[order[dim]];
    view.strides[dim] = tensor.strides[order[dim]];
  }
  return view;
}

Tensor BroadcastTo(const Tensor& tensor, const Dims& dims) {
  Require(tensor.dims.size() <= dims.size(), kBadArgument, "a wrong rank");
  Tensor view = {dims, Dims(dims.size()), tensor.type, tensor.range};
  for (size_t back = 0; back < tensor.dims.size(); ++back) {
    const int64_t size = tensor.dims.rbegin()[back];
    Require(size == 1 || size == dims.rbegin()[back], kBadArgument, "shapes that do not match");
    if (size > 1) view.strides.rbegin()[back] = tensor.strides.rbegin()[back];
  }
  return view;
}

Values Load(const Tensor& tensor) { return Read(tensor, Rows::Of(tensor)); }
void Store(std::span<const float> values, const Tensor& tensor) {
  Write(values, tensor, Rows::Of(tensor));
}

Dims LoadIds(const Tensor& ids, int64_t limit) {
  const auto* data = reinterpret_cast<const int32_t*>(Machine::Get().OnDevice(ids.range));
  Dims values(Elements(ids.dims));
  Rows::Of(ids).ForEach([&](int64_t index, int64_t offset) { values[index] = data[offset]; });
  // A card would give garbage and no error.
  Require(std::ranges::min(values) >= 0 && std::ranges::max(values) < limit, kVectorFault,
          "an id out of range");
  return values;
}

Values LoadRows(const Tensor& table, const Dims& ids) { return Read(table, Rows::Of(table, ids)); }
void StoreRows(std::span<const float> values, const Tensor& table, const Dims& ids) {
  Write(values, table, Rows::Of(table, ids));
}

Values SumRows(const Tensor& table, const std::vector<WeightedRow>& terms, int64_t sums) {
  const int64_t width = table.dims[1];
  // Each row is read once, however many terms it is in.
  Dims place_of(table.dims[0], -1);
  Dims ids;
  for (const WeightedRow& term : terms) {
    if (place_of[term.id] >= 0) continue;
    place_of[term.id] = std::ssize(ids);
    ids.push_back(term.id);
  }
  const Values rows = LoadRows(table, ids);
  Values out(sums * width);
  for (const auto [sum, id, weight] : terms) {
    const float* const row = &rows[place_of[id] * width];
    for (int64_t column = 0; column < width; ++column) {
      out[sum * width + column] += weight * row[column];
    }
  }
  return out;
}

Values Multiply(const Values& left, const Values& right, int64_t rows, int64_t inner,
                int64_t columns) {
  // Skipping zeros keeps the tests quick, and changes nothing unless they would meet an infinity.
  const bool skip = std::ranges::all_of(right, [](float value) { return std::isfinite(value); });
  Values out(left.size() / inner * columns);
  for (int64_t row = 0; row < std::ssize(left) / inner; ++row) {
    float* const sums = &out[row * columns];
    for (int64_t k = 0; k < inner; ++k) {
      const float factor = left[row * inner + k];
      if (factor == 0 && skip) continue;
      const float* const terms = &right[(row / rows * inner + k) * columns];
      for (int64_t column = 0; column < columns; ++column) sums[column] += factor * terms[column];
    }
  }
  return out;
}

}  // namespace cann_double
