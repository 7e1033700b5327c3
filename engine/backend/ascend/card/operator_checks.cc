#include "engine/backend/ascend/card/operator_checks.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "engine/backend/ascend/card/device_stream.h"
#include "engine/backend/made_up.h"
#include "engine/base/random.h"
#include "engine/base/status.h"
#include "engine/kernels/kernels.h"

namespace sparsecore::ascend {
namespace {

// No two are equal, so that a swapped dimension shows.
constexpr int64_t kBatch = 3;
constexpr int64_t kRows = 16;
constexpr int64_t kInner = 32;
constexpr int64_t kColumns = 48;

// The same values on the card and on the host.
struct Operand {
  Tensor tensor;
  std::vector<float> values;

  double operator[](int64_t index) const { return values[index]; }
};

double SumOver(int64_t count, absl::FunctionRef<double(int64_t)> term) {
  double sum = 0;
  for (int64_t index = 0; index < count; ++index) sum += term(index);
  return sum;
}

// One use of one operator. Each check returns its largest difference.
class Checker {
 public:
  using Result = absl::StatusOr<double>;

  Checker(DeviceStream& stream, Scratch& scratch, const absl::StatusOr<GatherKernel*>& kernel)
      : stream_(stream), ops_(stream.stream(), scratch), kernel_(kernel) {}

  Result EmbeddingBag() { return CompareSums(Embed({}, 1)); }

  // It must also show an overflow, of a sum or of a feature's value.
  Result Kernel() {
    constexpr double kBeyondFp16 = 70'000;
    SC_RETURN_IF_ERROR(kernel_.status());
    SC_ASSIGN_OR_RETURN(const double difference, CompareSums(Embed({.kernel = *kernel_}, 1)));
    const Sums huge = Embed({.kernel = *kernel_}, 2 * kBeyondFp16);
    SC_ASSIGN_OR_RETURN(const std::vector<float> given, stream_.Download(ops_, huge.tensor));
    for (size_t i = 0; i < given.size() && difference <= kOperatorTolerance; ++i) {
      if (std::abs(huge.exact[i]) > kBeyondFp16 && std::isfinite(given[i])) {
        return absl::DataLossError("it hides an overflow of fp16");
      }
    }
    return difference;
  }

  template <bool kTransposed, int64_t kLeftRows>
  Result BatchMatMul() {
    const Operand left = Make({kBatch, kLeftRows, kInner});
    const Operand right =
        Make(kTransposed ? Dims{kBatch, kColumns, kInner} : Dims{kBatch, kInner, kColumns}, 0.25);
    const Tensor out =
        ops_.BatchProduct(left.tensor, kTransposed ? right.tensor.Transposed() : right.tensor);
    return Compare(out, [&](int64_t i) {
      const int64_t matrix = i / (kLeftRows * kColumns) * kInner * kColumns;
      const int64_t column = i % kColumns;
      return SumOver(kInner, [&](int64_t k) {
        return left[i / kColumns * kInner + k] *
               right[matrix + (kTransposed ? column * kInner + k : k * kColumns + column)];
      });
    });
  }

  Result Addmm() {
    const Operand in = Make({kRows, kInner});
    const Operand weights = Make({kColumns, kInner}, 0.25);
    const Operand bias = Make({kColumns});
    return Compare(ops_.Linear(in.tensor, weights.tensor, bias.tensor), [&](int64_t i) {
      return bias[i % kColumns] + SumOver(kInner, [&](int64_t k) {
               return in[i / kColumns * kInner + k] * weights[i % kColumns * kInner + k];
             });
    });
  }

  Result Add() {
    const Operand a = Make({kBatch, 1, kInner});
    const Operand b = Make({kBatch, kRows, kInner});
    return Compare(ops_.Add(a.tensor, b.tensor, 0.25), [&](int64_t i) {
      return a[i / (kRows * kInner) * kInner + i % kInner] + b[i] / 4;
    });
  }

  // The squares of these inputs are beyond fp16, as those of a trained model can be.
  Result LayerNorm() {
    const Operand in = Make({kRows, kColumns}, 1000);
    const Tensor out = ops_.New(in.tensor.dims);
    ops_.NormaliseInto(in.tensor, UnitScale(), out);
    return CompareWithNorm(out, [&](int64_t i) { return in[i]; });
  }

  Result AddLayerNorm() {
    constexpr double kRange = 500;
    const Operand a = Make({kRows, kColumns}, kRange);
    const Operand b = Make({kRows, kColumns}, kRange);
    const Tensor sum = ops_.New(a.tensor.dims);
    const Tensor out = ops_.New(a.tensor.dims);
    ops_.AddAndNormalise(a.tensor, b.tensor, UnitScale(), sum, out);
    const auto exact_sum = [&](int64_t i) { return a[i] + b[i]; };
    SC_ASSIGN_OR_RETURN(const double of_sum, Compare(sum, exact_sum));
    SC_ASSIGN_OR_RETURN(const double of_norm, CompareWithNorm(out, exact_sum));
    return of_sum / kRange + of_norm;
  }

  // So are the powers of these.
  Result Softmax() {
    const Operand in = Make({kBatch, kRows, kInner}, 15);
    return Compare(ops_.Softmax(in.tensor), [&](int64_t i) {
      const int64_t row = i - i % kInner;
      return 1 / SumOver(kInner, [&](int64_t c) { return std::exp(in[row + c] - in[i]); });
    });
  }

  Result Permute() {
    const Operand in = Make({kBatch, kRows, kInner});
    return Compare(ops_.Permute(in.tensor, {2, 0, 1}), [&](int64_t i) {
      return in[i % (kBatch * kRows) * kInner + i / (kBatch * kRows)];
    });
  }

  Result Relu() {
    const Operand in = Make({kRows, kColumns});
    return Compare(ops_.Relu(in.tensor), [&](int64_t i) { return std::max(in[i], 0.0); });
  }

  // An overflow is noticed only if it spreads along its row as Inf or NaN. A card that saturates
  // instead would give a wrong score that looks right. Every row of this product overflows.
  Result Overflow() {
    const Operand in = Make({kRows, kInner}, 1000);
    const Operand weights = Make({kColumns, kInner}, 1000);
    const Operand bias = Make({kColumns});
    const Tensor out = ops_.New({kRows, kColumns});
    const NormScale scale = UnitScale();
    ops_.NormaliseInto(ops_.Linear(in.tensor, weights.tensor, bias.tensor), scale, out);
    SC_ASSIGN_OR_RETURN(const std::vector<float> values, stream_.Download(ops_, out));
    if (std::ranges::none_of(values, [](float value) { return std::isfinite(value); })) return 0.0;
    return absl::FailedPreconditionError(
        "the card hides an overflow of fp16, so wrong scores would go unnoticed; it must be a 910B "
        "in Inf/NaN mode, not one that saturates, and --backend cpu does without it");
  }

 private:
  struct Sums {
    Tensor tensor;
    std::vector<double> exact;
  };

  Result CompareSums(const Sums& sums) {
    return Compare(sums.tensor, [&](int64_t i) { return sums.exact[i]; });
  }

  // Two tiles of ragged events, with pruned rows, and more columns than one step of a vector.
  Sums Embed(const Route& route, float most_value) {
    constexpr size_t kWidth = 144;
    constexpr Shape kShape = {.channels = 100,
                              .embedding_width = kWidth,
                              .width = 16,
                              .layers = 1,
                              .heads = 1,
                              .feed_forward = 16,
                              .head_width = 16};
    Weights weights = MadeUpWeights(kShape, 1, random_);
    std::vector<size_t> lengths(Tile::kMaxEvents + 3);
    for (size_t& length : lengths) length = 1 + random_.Below(kTokenCounts.front());
    // Their sums are about 1 in size.
    for (float& value : weights.embedding.values) value /= 2;
    TripletTensor batch = MadeUpBatch(weights.embedding, lengths, random_);
    for (Tile& tile : batch.tiles()) {
      for (Triplet& triplet : tile.triplets) triplet.value *= most_value;
    }
    std::vector<bool> live(kShape.channels);
    for (auto&& bit : live) bit = random_.Chance(0.7);
    weights.embedding = weights.embedding.Select(live);

    const DenseModel model = DenseModel::From(weights);
    const BatchShape shape = {.events = 64};
    const std::vector<const Tile*> tiles = AddressesOf(batch.tiles());
    std::vector<int32_t> packed(shape.most_bytes() / sizeof(int32_t));
    auto* const bytes = reinterpret_cast<std::byte*>(packed.data());
    route.kernel != nullptr ? PackTriplets(tiles, shape, bytes)
                            : PackBags(tiles, model.slots, shape, bytes);
    const Tensor image = stream_.Upload(ops_, model.image, {std::ssize(model.image)});
    const Tensor inputs = stream_.Upload(ops_, packed, {std::ssize(packed)});

    std::vector<double> sums(shape.rows() * kWidth);
    ForEachTriplet(tiles, shape, [&](uint32_t row, const Triplet& triplet) {
      const auto terms = weights.embedding.row(model.slots[triplet.channel]);
      for (size_t c = 0; c < kWidth; ++c) sums[row * kWidth + c] += triplet.value * terms[c];
    });
    return {EnqueueEmbedding(ops_, route, model, image.data, shape, inputs.data), std::move(sums)};
  }

  Operand Make(const Dims& dims, double range = 1) {
    Operand operand;
    std::vector<Half> halves(Tensor{.dims = dims}.elements());
    for (Half& half : halves) {
      half = ToHalf(static_cast<float>(random_.Uniform(-range, range)));
      operand.values.push_back(ToFloat(half));
    }
    operand.tensor = stream_.Upload(ops_, halves, dims);
    return operand;
  }

  NormScale UnitScale() {
    return {stream_.Upload(ops_, std::vector(kColumns, ToHalf(1)), {kColumns}),
            stream_.Upload(ops_, std::vector(kColumns, ToHalf(0)), {kColumns})};
  }

  // `expected` takes an index into the result.
  Result Compare(const Tensor& result, absl::FunctionRef<double(int64_t)> expected) {
    SC_ASSIGN_OR_RETURN(const std::vector<float> values, stream_.Download(ops_, result));
    double largest = 0;
    for (int64_t index = 0; index < std::ssize(values); ++index) {
      const double difference = std::abs(values[index] - expected(index));
      if (std::isnan(difference)) return difference;
      largest = std::max(largest, difference);
    }
    return largest;
  }

  Result CompareWithNorm(const Tensor& result, absl::FunctionRef<double(int64_t)> in) {
    return Compare(result, [&](int64_t i) {
      const int64_t row = i - i % kColumns;
      const double mean = SumOver(kColumns, [&](int64_t c) { return in(row + c); }) / kColumns;
      const double variance =
          SumOver(kColumns, [&](int64_t c) { return std::pow(in(row + c) - mean, 2); }) / kColumns;
      return (in(i)-mean) / std::sqrt(variance + kNormEpsilon);
    });
  }

  DeviceStream& stream_;
  Operators ops_;
  const absl::StatusOr<GatherKernel*>& kernel_;
  Random random_{1};
};

}  // namespace

std::vector<OperatorCheck> CheckOperators(DeviceStream& stream, Scratch& scratch,
                                          const absl::StatusOr<GatherKernel*>& kernel) {
  constexpr std::pair<const char*, Checker::Result (Checker::*)()> kChecks[] = {
      {"aclnnEmbeddingBag", &Checker::EmbeddingBag},
      {"aclnnBatchMatMul", &Checker::BatchMatMul<false, kRows>},
      {"aclnnBatchMatMul, transposed", &Checker::BatchMatMul<true, kRows>},
      {"aclnnBatchMatMul, one row", &Checker::BatchMatMul<true, 1>},
      {"aclnnAddmm", &Checker::Addmm},
      {"aclnnAdd", &Checker::Add},
      {"aclnnLayerNorm", &Checker::LayerNorm},
      {"aclnnSoftmax", &Checker::Softmax},
      {"aclnnPermute", &Checker::Permute},
      {"aclnnRelu", &Checker::Relu},
      {"overflow", &Checker::Overflow},
      {kFusedNormCheck, &Checker::AddLayerNorm},
      {kKernelCheck, &Checker::Kernel}};

  std::vector<OperatorCheck> checks;
  for (const auto& [name, run] : kChecks) {
    const Checker::Result result = (Checker(stream, scratch, kernel).*run)();
    OperatorCheck& check =
        checks.emplace_back(OperatorCheck{name, result.status(), result.value_or(0)});
    if (!(check.difference <= kOperatorTolerance)) {
      check.status = absl::FailedPreconditionError(
          absl::StrFormat("%s differs from the CPU by %.3g, where %g is allowed", name,
                          check.difference, kOperatorTolerance));
    }
    if (absl::IsUnavailable(check.status)) break;
    const absl::Status drained = stream.Drain();
    check.status.Update(drained);
    if (!drained.ok()) break;
  }
  return checks;
}

}  // namespace sparsecore::ascend
