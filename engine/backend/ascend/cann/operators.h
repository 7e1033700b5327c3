#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_OPERATORS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_OPERATORS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/backend/ascend/cann/resources.h"

namespace sparsecore::ascend {

using Dims = absl::InlinedVector<int64_t, 5>;

// A view of contiguous device memory, in row-major order.
struct Tensor {
  std::byte* data = nullptr;
  Dims dims;
  cann::DataType type = cann::DataType::kHalf;
  // The last two of `dims` are swapped in memory. The products read such a view without a copy.
  bool transposed = false;

  int64_t elements() const;
  size_t bytes() const { return elements() * (type == cann::DataType::kHalf ? 2 : 4); }

  Tensor Reshaped(Dims to) const { return {data, std::move(to), type}; }
  Tensor Transposed() const;
  // Drops the first dimension.
  Tensor At(int64_t index) const;
};

// The pool that one stream's activations and workspace come from. Pieces are handed out as a stack,
// and only ever grow, so once the largest batch has run nothing more is allocated.
struct Scratch {
  std::vector<Buffer> pieces;
  Buffer workspace;

  size_t bytes() const;
  // Another of the same sizes.
  absl::StatusOr<Scratch> Duplicate(const cann::Library& cann) const;
};

// Enqueues aclnn operators on a stream. Values are fp16, and results come from `scratch`. After a
// failure every call does nothing, so look at status() once, at the end.
class Operators {
 public:
  // What is made while one of these lives is given back when it dies. The stream runs in order, so
  // later operators may then write there.
  class Scope {
   public:
    explicit Scope(Operators& operators) : operators_(operators), used_(operators.used_) {}
    ~Scope() { operators_.used_ = used_; }

   private:
    Operators& operators_;
    const size_t used_;
  };

  Operators(const Stream& stream, Scratch& scratch)
      : cann_(stream.cann()), stream_(stream), scratch_(scratch) {}

  const absl::Status& status() const { return status_; }

  Tensor New(Dims dims, cann::DataType type = cann::DataType::kHalf);

  // out = a + b, where `b` broadcasts. `out` overlaps neither.
  void Add(const Tensor& a, const Tensor& b, const Tensor& out);
  // in [n x inputs], weights [outputs x inputs], bias [outputs] -> [n x outputs]
  Tensor Linear(const Tensor& in, const Tensor& weights, const Tensor& bias);
  // [batch x n x k], [batch x k x m] -> [batch x n x m]
  Tensor BatchProduct(const Tensor& left, const Tensor& right);
  // table [rows x width], int32 ids [...] -> [... x width]. CANN does not check the ids.
  Tensor Rows(const Tensor& table, const Tensor& ids);
  Tensor Permute(const Tensor& in, const Dims& order);
  Tensor Relu(const Tensor& in);
  // These two work along the last dimension.
  Tensor Normalise(const Tensor& in, const Tensor& gain, const Tensor& shift, double epsilon);
  Tensor Softmax(const Tensor& in);

 private:
  // These must outlive an operator's second call, as temporaries among Launch()'s arguments do.
  std::unique_ptr<cann::Tensor, cann::Code (*)(const cann::Tensor*)> Describe(
      const Tensor& tensor) const;
  Owned<const cann::IntArray> Describe(const Dims& values) const;
  Owned<const cann::Scalar> One() const;

  template <typename Prepare, typename... Arguments>
  void Launch(const char* name, Prepare* prepare, cann::Enqueue* enqueue, Arguments... arguments);

  absl::Status Reserve(Buffer& buffer, size_t bytes) const;

  const cann::Library& cann_;
  const Stream& stream_;
  Scratch& scratch_;
  size_t used_ = 0;  // Of its pieces.
  absl::Status status_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_OPERATORS_H_
