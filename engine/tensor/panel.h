#ifndef SPARSECORE_ENGINE_TENSOR_PANEL_H_
#define SPARSECORE_ENGINE_TENSOR_PANEL_H_

#include <cstddef>
#include <new>
#include <vector>

namespace sparsecore {

// The widest vector that a kernel uses, in floats. Also a cache line.
inline constexpr size_t kMaxLanes = 16;

template <typename T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kMaxLanes * sizeof(float)};

  static T* allocate(size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  static void deallocate(T* data, size_t /*count*/) { ::operator delete(data, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

using Floats = std::vector<float, CacheLineAllocator<float>>;

// A view of activations: a row for each channel, a column for each token. Vectors run along rows,
// so a pruned weight skips a whole vector operation and no column ever affects another.
//
// Kernels may read and write up to kMaxLanes floats past the end of a row. What lies there is
// meaningless.
template <typename T>
struct PanelView {
  T* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  size_t stride = 0;

  T* operator[](size_t row) const { return data + row * stride; }

  PanelView Rows(size_t first, size_t count) const {
    return {(*this)[first], count, columns, stride};
  }
  PanelView Columns(size_t first, size_t count) const {
    return {data + first, rows, count, stride};
  }

  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a span does.
  operator PanelView<const T>() const { return {data, rows, columns, stride}; }
};

using Panel = PanelView<float>;
using ConstPanel = PanelView<const float>;

// Owns a panel. It only ever grows, so a set of these serves a worker as its arena.
class PanelBuffer {
 public:
  // The contents are left over from earlier use.
  Panel Resize(size_t rows, size_t columns) {
    // An odd number of cache lines, so that a column's values don't compete for one cache set.
    return Lay(rows, columns, (columns + 2 * kMaxLanes - 1) / kMaxLanes | 1);
  }

  // For a panel whose kernels all start at its first column, and so end within a cache line. A
  // narrow one then has no gaps, and the `large` preset's fit the L2 cache.
  Panel ResizeTight(size_t rows, size_t columns) {
    const size_t lines = (columns + kMaxLanes - 1) / kMaxLanes;
    return Lay(rows, columns, lines == 2 ? lines : lines | 1);
  }

  ConstPanel view() const { return {storage_.data(), rows_, columns_, stride_}; }

 private:
  Panel Lay(size_t rows, size_t columns, size_t lines) {
    rows_ = rows;
    columns_ = columns;
    stride_ = lines * kMaxLanes;
    if (storage_.size() < rows * stride_) storage_.resize(rows * stride_);
    return {storage_.data(), rows, columns, stride_};
  }

  Floats storage_;
  size_t rows_ = 0;
  size_t columns_ = 0;
  size_t stride_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_TENSOR_PANEL_H_
