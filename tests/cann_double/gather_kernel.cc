// libsparsecore_gather.so, as plain loops. It shows that the host keeps its side of gather.h. The
// real kernel is tested in tests/ascend_kernel/.

#include <algorithm>
#include <span>

#include "engine/backend/ascend/kernel/gather.h"
#include "tests/cann_double/two_phases.h"

namespace cann_double {
namespace {

using sparsecore::ascend::GatherArguments;
using sparsecore::ascend::GatherEvent;
using sparsecore::ascend::GatherTriplet;

template <typename T>
std::span<const T> DeviceArray(const void* start, size_t first, size_t count) {
  if (count == 0) return {};
  const Range range = {HandleOf(start) + first * sizeof(T), count * sizeof(T)};
  return {reinterpret_cast<const T*>(Machine::Get().OnDevice(range)), count};
}

Tensor HalfMatrix(const void* start, int64_t rows, int64_t width) {
  return {
      {rows, width}, {width, 1}, kHalf, {HandleOf(start), static_cast<size_t>(rows * width * 2)}};
}

Values WeightedSums(const GatherArguments& in) {
  std::vector<WeightedRow> terms;
  int64_t rows = 1;
  int64_t index = 0;
  for (const GatherEvent& event : DeviceArray<GatherEvent>(in.events, 0, in.event_count)) {
    Require(event.tokens <= in.tokens, kVectorFault, "an event with too many tokens");
    for (const GatherTriplet& triplet : DeviceArray<GatherTriplet>(
             in.triplets, event.first_triplet, event.end_triplet - event.first_triplet)) {
      const uint32_t token = triplet.token - event.first_token;
      if (token >= event.tokens) continue;
      const int64_t slot = DeviceArray<uint32_t>(in.slots, triplet.channel, 1).front();
      rows = std::max(rows, slot + 1);
      if (slot != 0) terms.push_back({token * in.event_count + index, slot, triplet.value});
    }
    ++index;
  }
  return SumRows(HalfMatrix(in.table, rows, in.width), terms, in.tokens * in.event_count);
}

}  // namespace

extern "C" void SparseCoreGather1(const GatherArguments* arguments, void* stream) {
  Machine::Get().Call(kGatherCall, [in = *arguments, stream](int spoil) {
    Require(in.tokens <= 32 && in.width % 16 == 0, kBadParameter, "a shape that the kernel lacks");
    const Tensor out = HalfMatrix(in.out, in.tokens * in.event_count, in.width);
    const auto run = [=] {
      Values sums = WeightedSums(in);
      Spoil(sums, spoil);
      Store(sums, out);
    };
    Machine::Get().Launch(
        stream, {{{HandleOf(in.events), in.event_count * sizeof(GatherEvent)}}, {out.range}, run});
  });
}

}  // namespace cann_double
