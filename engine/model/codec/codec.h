#ifndef SPARSECORE_ENGINE_MODEL_CODEC_CODEC_H_
#define SPARSECORE_ENGINE_MODEL_CODEC_CODEC_H_

#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "engine/model/model.h"
#include "proto/model.pb.h"

// The inside of engine/model/model_codec.h. Decoding checks all that scoring relies on.
namespace sparsecore::codec {

void Encode(const Weights& weights, stored::WeightData& data);
absl::StatusOr<Weights> Decode(const stored::WeightData& data);

void Encode(const TailCurve& curve, stored::TailData& data);
absl::StatusOr<TailCurve> Decode(const stored::TailData& data);

void Encode(const Baseline& baseline, stored::BaselineData& data);
absl::StatusOr<Baseline> Decode(const stored::BaselineData& data);

inline absl::Status Require(bool condition, absl::string_view part) {
  if (condition) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the model is damaged, in its ", part));
}

template <typename Range>
bool AllFinite(const Range& values) {
  return std::all_of(values.begin(), values.end(), [](auto x) { return std::isfinite(x); });
}

template <typename Iterator>
bool StrictlyRising(Iterator begin, Iterator end) {
  return std::adjacent_find(begin, end, std::greater_equal()) == end;
}

template <typename Range, typename Repeated>
void Fill(const Range& from, Repeated* to) {
  to->Add(from.begin(), from.end());
}

}  // namespace sparsecore::codec

#endif  // SPARSECORE_ENGINE_MODEL_CODEC_CODEC_H_
