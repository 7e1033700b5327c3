#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_OPERATORS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_OPERATORS_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/backend/ascend/cann/half.h"
#include "engine/backend/ascend/cann/resources.h"
#include "engine/backend/ascend/kernel/gather.h"
#include "engine/kernels/kernels.h"

namespace sparsecore::ascend {

using Dims = absl::InlinedVector<int64_t, 5>;

template <typename T>
inline constexpr cann::DataType kDataTypeOf = std::is_same_v<T, float>  ? cann::DataType::kFloat
                                              : std::is_same_v<T, Half> ? cann::DataType::kHalf
                                                                        : cann::DataType::kInt32;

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
  // Keeps the start of the first dimension.
  Tensor First(int64_t count) const;
  // From the element `start` on.
  Tensor Part(int64_t start, Dims to) const;
};

// Bag i is entries offsets[i] up to the next offset, or up to the end. CANN does not check the ids.
struct DeviceBags {
  Tensor offsets;  // int32 [bags]
  Tensor ids;      // int32 [entries]
  Tensor weights;  // [entries], of the table's type
};

// What a layer norm multiplies by and adds. Left out, CANN would fill them anew for each call.
struct NormScale {
  Tensor ones;
  Tensor zeros;
};

// A layer norm, with all that its backward pass needs.
struct NormTrace {
  Tensor in;
  Tensor out;
  Tensor mean;
  Tensor reciprocal_deviation;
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

// Enqueues aclnn operators on a stream. A result has its inputs' type, comes from `scratch` unless
// it is an argument, and overlaps no input. After a failure every call does nothing, so look at
// status() once, at the end.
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
  void Note(const absl::Status& status) { status_.Update(status); }

  Tensor New(Dims dims, cann::DataType type = cann::DataType::kHalf);

  // a + factor * b. Either may broadcast.
  Tensor Add(const Tensor& a, const Tensor& b, float factor = 1);
  void AddInto(const Tensor& a, const Tensor& b, float factor, const Tensor& out);
  // in [n x inputs], weights [outputs x inputs], bias [outputs] -> [n x outputs]
  Tensor Linear(const Tensor& in, const Tensor& weights, const Tensor& bias);
  // [batch x n x k], [batch x k x m] -> [batch x n x m]
  Tensor BatchProduct(const Tensor& left, const Tensor& right);
  void BatchProductInto(const Tensor& left, const Tensor& right, const Tensor& out);
  // The weighted sum of each bag's rows of `table`. Entries with the id `skipped` cost nothing.
  Tensor SumBags(const Tensor& table, const DeviceBags& bags, int64_t skipped = -1);
  // Our own kernel. See kernel/gather.h.
  void Gather(GatherKernel* kernel, const GatherArguments& arguments);
  Tensor Permute(const Tensor& in, const Dims& order);
  Tensor Relu(const Tensor& in);
  // These work along the last dimension.
  Tensor Softmax(const Tensor& in);
  void NormaliseInto(const Tensor& in, const NormScale& scale, const Tensor& out);
  // sum = a + b, and out = its norm, in one launch.
  void AddAndNormalise(const Tensor& a, const Tensor& b, const NormScale& scale, const Tensor& sum,
                       const Tensor& out);

  // The rest are for training. `d_x` is the loss's gradient with respect to `x`.

  NormTrace Normalise(const Tensor& in, const NormScale& scale);
  Tensor NormaliseBackward(const NormTrace& norm, const NormScale& scale, const Tensor& d_out);
  Tensor SoftmaxBackward(const Tensor& out, const Tensor& d_out);
  Tensor ReluBackward(const Tensor& out, const Tensor& d_out);
  Tensor Cast(const Tensor& in, cann::DataType type);
  // a + factor * b * c, where `a` may broadcast.
  Tensor AddProduct(const Tensor& a, const Tensor& b, const Tensor& c, float factor = 1);
  void Accumulate(const Tensor& sum, const Tensor& term);
  // in [n x columns] -> out [columns]
  void SumColumns(const Tensor& in, const Tensor& out);
  // table [rows x width], int32 ids [n] -> [n x width], and back. CANN does not check the ids.
  Tensor Rows(const Tensor& table, const Tensor& ids);
  void PutRows(const Tensor& table, const Tensor& ids, const Tensor& rows);
  // Changes the first three in place. `late_step` holds kLateStep.
  void Adam(const Tensor& weights, const Tensor& mean, const Tensor& variance,
            const Tensor& gradient, const AdamStep& step, const Tensor& late_step);
  // AdamStep::rate has the bias correction in it, so CANN is given a step at which its own is 1.
  static constexpr float kLateStep = 1e6;

 private:
  struct Scalar {
    float value = 0;
  };

  std::unique_ptr<cann::Tensor, cann::Code (*)(const cann::Tensor*)> Describe(
      const Tensor& tensor) const;
  Owned<const cann::IntArray> Describe(const Dims& values) const;
  Owned<const cann::Scalar> Describe(Scalar scalar) const;

  // Passes a Tensor, Dims or Scalar as CANN describes it, and anything else as it is.
  template <typename Prepare, typename... Arguments>
  void Launch(const char* name, Prepare* prepare, cann::Enqueue* enqueue,
              const Arguments&... arguments);

  absl::Status Reserve(Buffer& buffer, size_t bytes) const;

  const cann::Library& cann_;
  const Stream& stream_;
  Scratch& scratch_;
  size_t used_ = 0;  // Of its pieces.
  absl::Status status_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_OPERATORS_H_
