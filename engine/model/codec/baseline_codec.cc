#include <algorithm>
#include <utility>

#include "engine/base/status.h"
#include "engine/model/codec/codec.h"

namespace sparsecore::codec {
namespace {

// Far beyond any that is fitted, and small enough that no sum of them overflows.
constexpr float kLargest = 1e6;

template <typename Range>
bool AllWithin(const Range& values, float least, float most) {
  return std::all_of(values.begin(), values.end(),
                     [=](float value) { return value >= least && value <= most; });
}

template <typename Value>
void EncodeMap(const absl::flat_hash_map<uint64_t, Value>& map,
               google::protobuf::RepeatedField<uint64_t>& keys,
               google::protobuf::RepeatedField<Value>& values) {
  for (const auto& entry : map) keys.Add(entry.first);
  std::sort(keys.begin(), keys.end());
  for (const uint64_t key : keys) values.Add(map.at(key));
}

template <typename Value>
absl::Status DecodeMap(const google::protobuf::RepeatedField<uint64_t>& keys,
                       const google::protobuf::RepeatedField<Value>& values,
                       absl::flat_hash_map<uint64_t, Value>& map) {
  SC_RETURN_IF_ERROR(Require(keys.size() == values.size(), "baseline"));
  map.reserve(keys.size());
  for (int i = 0; i < keys.size(); ++i) map[keys[i]] = values[i];
  return absl::OkStatus();
}

}  // namespace

void Encode(const TailCurve& curve, stored::TailData& data) {
  Fill(curve.values, data.mutable_values());
  Fill(curve.shares, data.mutable_shares());
  data.set_scale(curve.scale);
}

absl::StatusOr<TailCurve> Decode(const stored::TailData& data) {
  if (data.values().empty()) return TailCurve();
  TailCurve curve{.values = {data.values().begin(), data.values().end()},
                  .shares = {data.shares().begin(), data.shares().end()},
                  .scale = data.scale()};
  SC_RETURN_IF_ERROR(Require(curve.values.size() == curve.shares.size() &&
                                 AllWithin(curve.values, -kLargest, kLargest) &&
                                 StrictlyRising(curve.values.begin(), curve.values.end()) &&
                                 AllWithin(curve.shares, 1e-12F, 1) && curve.shares.front() == 1 &&
                                 StrictlyRising(curve.shares.rbegin(), curve.shares.rend()) &&
                                 curve.scale >= 1 && curve.scale <= kLargest,
                             "calibration"));
  return curve;
}

void Encode(const Baseline& baseline, stored::BaselineData& data) {
  for (const auto& [map, out] : {std::pair(&baseline.answers, data.mutable_answers()),
                                 {&baseline.families, data.mutable_families()}}) {
    EncodeMap(*map, *out->mutable_keys(), *out->mutable_values());
  }
  Fill(baseline.excused, data.mutable_excused());
  std::sort(data.mutable_excused()->begin(), data.mutable_excused()->end());
  Fill(baseline.kinds.least_marks, data.mutable_least_marks());
  EncodeMap(baseline.kinds.kinds_by_mark, *data.mutable_marks(), *data.mutable_mark_kinds());
  for (const TailCurve& curve : baseline.by_kind) Encode(curve, *data.add_by_kind());
  Encode(baseline.all_kinds, *data.mutable_all_kinds());
}

absl::StatusOr<Baseline> Decode(const stored::BaselineData& data) {
  Baseline baseline{
      .excused = {data.excused().begin(), data.excused().end()},
      .kinds = {.least_marks = {data.least_marks().begin(), data.least_marks().end()}}};
  for (const auto& [in, map] :
       {std::pair(&data.answers(), &baseline.answers), {&data.families(), &baseline.families}}) {
    SC_RETURN_IF_ERROR(Require(AllWithin(in->values(), 0, kLargest), "baseline"));
    SC_RETURN_IF_ERROR(DecodeMap(in->keys(), in->values(), *map));
  }
  SC_RETURN_IF_ERROR(Require(baseline.kinds.size() <= LogKinds::kMaxKinds &&
                                 data.by_kind_size() == data.least_marks_size(),
                             "kinds of log"));
  SC_RETURN_IF_ERROR(DecodeMap(data.marks(), data.mark_kinds(), baseline.kinds.kinds_by_mark));
  for (const stored::TailData& curve : data.by_kind()) {
    SC_ASSIGN_OR_RETURN(baseline.by_kind.emplace_back(), Decode(curve));
  }
  SC_ASSIGN_OR_RETURN(baseline.all_kinds, Decode(data.all_kinds()));
  return baseline;
}

}  // namespace sparsecore::codec
