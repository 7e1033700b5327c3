// The kernel of gather.h, for the vector cores of a 910B, in Huawei's PTO tile library. The card's
// compiler builds it into a library of its own, and tests/ascend_kernel/ runs it in simulation.

#include "engine/backend/ascend/kernel/gather.h"

#include <pto/pto-inst.hpp>

namespace sparsecore::ascend {

// The card's compiler also makes a pass for the host, which has no tiles.
#if defined(__DAV_C220_VEC__) || defined(__CPU_SIM)
namespace {

constexpr uint32_t kChannels = 128;  // One step of the vector unit, in fp16.
constexpr uint32_t kEventTokens = 32;
constexpr uint32_t kRunEvents = 4;
constexpr uint32_t kRunTokens = kRunEvents * kEventTokens;
constexpr uint32_t kGroupRows = 128;  // That are copied in while the group before is summed.

// Addresses in the core's own memory.
constexpr uint32_t kRowBytes = kChannels * sizeof(half);
constexpr uint32_t kSumBytes = kChannels * sizeof(float);
constexpr uint32_t kRows = 0;  // Two groups.
constexpr uint32_t kSums = kRows + 2 * kGroupRows * kRowBytes;
constexpr uint32_t kResults = kSums + kRunTokens * kSumBytes;  // Two events.
static_assert(kResults + 2 * kEventTokens * kRowBytes <= 184 * 1024, "PTO keeps the last 8 KiB");

template <typename T, uint32_t kHeight>
using Local = pto::Tile<pto::TileType::Vec, T, kHeight, kChannels, pto::BLayout::RowMajor, -1, -1>;
using GlobalShape = pto::Shape<1, 1, 1, -1, -1>;
using GlobalStride = pto::Stride<1, 1, 1, -1, 1>;
using Global = pto::GlobalTensor<half, GlobalShape, GlobalStride>;

struct Operands {
  __gm__ const GatherEvent* events;
  __gm__ const GatherTriplet* triplets;
  __gm__ const uint32_t* slots;
  __gm__ half* table;
  __gm__ half* out;
  uint32_t event_count;
  uint32_t tokens;
  uint32_t width;
};

// One vector core. It takes a run of a few events, and up to kChannels of the table's columns, at a
// time. Its pipes work side by side: MTE2 copies in, V computes, and MTE3 copies out. Each buffer
// between two pipes has two sides, and a flag in each direction says whose turn a side is.
class Core {
 public:
  AICORE explicit Core(const Operands& operands) : in_(operands) {}

  AICORE void Run(uint32_t first, uint32_t end) {
    for (uint32_t side = 0; side < 2; ++side) {
      set_flag(PIPE_V, PIPE_MTE2, static_cast<event_t>(side));
      set_flag(PIPE_MTE3, PIPE_V, static_cast<event_t>(side));
    }
    while (first < end) {
      const uint32_t run_end = StartRun(first, end);
      for (column_ = 0; column_ < in_.width; column_ += kChannels) {
        columns_ = in_.width - column_ < kChannels ? in_.width - column_ : kChannels;
        Sum(in_.events[first].first_triplet, in_.events[first].end_triplet);
        for (uint32_t event = first; event < run_end; ++event) Write(event);
      }
      first = run_end;
    }
    for (uint32_t side = 0; side < 2; ++side) {
      wait_flag(PIPE_V, PIPE_MTE2, static_cast<event_t>(side));
      wait_flag(PIPE_MTE3, PIPE_V, static_cast<event_t>(side));
    }
  }

 private:
  // A run's events follow each other in one tile, so one pass over its triplets serves them all.
  AICORE uint32_t StartRun(uint32_t first, uint32_t end) {
    first_token_ = in_.events[first].first_token;
    run_tokens_ = 0;
    uint32_t event = first;
    while (event < end && event < first + kRunEvents &&
           in_.events[event].first_triplet == in_.events[first].first_triplet &&
           in_.events[event].end_triplet == in_.events[first].end_triplet &&
           in_.events[event].first_token == first_token_ + run_tokens_) {
      run_tokens_ += in_.events[event++].tokens;
    }
    return event;
  }

  AICORE void Sum(uint32_t next, uint32_t end) {
    if (run_tokens_ == 0) return;
    Local<float, kRunTokens> sums(run_tokens_, columns_);
    pto::TASSIGN(sums, kSums);
    pipe_barrier(PIPE_V);
    pto::TEXPANDS(sums, 0.0F);

    uint32_t side = 0;
    for (next = CopyRows(side, next, end); next < end; side = 1 - side) {
      next = CopyRows(1 - side, next, end);
      AddRows(side);
    }
    AddRows(side);
  }

  // Starts the copies of the run's next live rows. Returns the triplet at which it stopped.
  AICORE uint32_t CopyRows(uint32_t side, uint32_t next, uint32_t end) {
    wait_flag(PIPE_V, PIPE_MTE2, static_cast<event_t>(side));
    uint32_t count = 0;
    for (; next < end && count < kGroupRows; ++next) {
      if (in_.triplets[next].token - first_token_ >= run_tokens_) continue;
      const uint32_t slot = in_.slots[in_.triplets[next].channel];
      if (slot == 0) continue;
      Local<half, 1> row(1, columns_);
      pto::TASSIGN(row, kRows + (side * kGroupRows + count) * kRowBytes);
      Global source(in_.table + uint64_t{slot} * in_.width + column_, GlobalShape(1, columns_),
                    GlobalStride(in_.width));
      pto::TLOAD(row, source);
      picked_[side][count++] = next;
    }
    counts_[side] = count;
    set_flag(PIPE_MTE2, PIPE_V, static_cast<event_t>(side));
    return next;
  }

  AICORE void AddRows(uint32_t side) {
    wait_flag(PIPE_MTE2, PIPE_V, static_cast<event_t>(side));
    for (uint32_t index = 0; index < counts_[side]; ++index) {
      const uint32_t triplet = picked_[side][index];
      Local<half, 1> row(1, columns_);
      Local<float, 1> sum(1, columns_);
      pto::TASSIGN(row, kRows + (side * kGroupRows + index) * kRowBytes);
      pto::TASSIGN(sum, kSums + (in_.triplets[triplet].token - first_token_) * kSumBytes);
      pipe_barrier(PIPE_V);  // The step before may have written this sum.
      pto::TAXPY(sum, row, static_cast<half>(in_.triplets[triplet].value));
    }
    set_flag(PIPE_V, PIPE_MTE2, static_cast<event_t>(side));
  }

  AICORE void Write(uint32_t event) {
    const uint32_t side = written_++ % 2;
    const uint32_t address = kResults + side * kEventTokens * kRowBytes;
    Local<half, kEventTokens> padded(in_.tokens, columns_);
    pto::TASSIGN(padded, address);
    wait_flag(PIPE_MTE3, PIPE_V, static_cast<event_t>(side));
    pto::TEXPANDS(padded, static_cast<half>(0.0F));
    if (const uint32_t tokens = in_.events[event].tokens; tokens > 0) {
      Local<float, kEventTokens> sums(tokens, columns_);
      Local<half, kEventTokens> rounded(tokens, columns_);
      pto::TASSIGN(sums, kSums + (in_.events[event].first_token - first_token_) * kSumBytes);
      pto::TASSIGN(rounded, address);
      pipe_barrier(PIPE_V);
      pto::TCVT(rounded, sums, pto::RoundMode::CAST_RINT);
    }
    set_flag(PIPE_V, PIPE_MTE3, static_cast<event_t>(side));
    wait_flag(PIPE_V, PIPE_MTE3, static_cast<event_t>(side));
    Global target(in_.out + uint64_t{event} * in_.width + column_,
                  GlobalShape(in_.tokens, columns_), GlobalStride(in_.event_count * in_.width));
    pto::TSTORE(target, padded);
    set_flag(PIPE_MTE3, PIPE_V, static_cast<event_t>(side));
  }

  const Operands in_;
  uint32_t first_token_ = 0;  // Of the run, within its tile.
  uint32_t run_tokens_ = 0;
  uint32_t column_ = 0;
  uint32_t columns_ = 0;
  uint32_t written_ = 0;
  uint32_t counts_[2];
  uint32_t picked_[2][kGroupRows];  // The triplet of each row that is being copied.
};

}  // namespace
#endif

// Each of `cores` takes an equal share of the events.
extern "C" __global__ AICORE void ConditionalFeatureGather(
    __gm__ uint8_t* events, __gm__ uint8_t* triplets, __gm__ uint8_t* slots, __gm__ uint8_t* table,
    __gm__ uint8_t* out, uint32_t event_count, uint32_t tokens, uint32_t width, uint32_t cores) {
#if defined(__DAV_C220_VEC__) || defined(__CPU_SIM)
  set_mask_norm();
  set_vector_mask(-1, -1);
  const uint32_t core = get_block_idx();
  Core({reinterpret_cast<__gm__ const GatherEvent*>(events),
        reinterpret_cast<__gm__ const GatherTriplet*>(triplets),
        reinterpret_cast<__gm__ const uint32_t*>(slots), reinterpret_cast<__gm__ half*>(table),
        reinterpret_cast<__gm__ half*>(out), event_count, tokens, width})
      .Run(core * event_count / cores, (core + 1) * event_count / cores);
#endif
}

extern "C" void SparseCoreGather1(const GatherArguments* arguments, [[maybe_unused]] void* stream) {
  constexpr uint32_t kVectorCores = 40;  // Of the smallest 910B.
  const auto& [events, triplets, slots, table, out, event_count, tokens, width] = *arguments;
  const uint32_t cores = event_count < kVectorCores ? event_count : kVectorCores;
  const auto bytes = [](void* address) { return static_cast<uint8_t*>(address); };
#ifdef __CPU_SIM
  for (uint32_t core = 0; core < cores; ++core) {
    const pto::cpu_sim::ScopedExecutionContext context(core, 0);
    ConditionalFeatureGather(bytes(events), bytes(triplets), bytes(slots), bytes(table), bytes(out),
                             event_count, tokens, width, cores);
  }
#else
  // clang-format off
  ConditionalFeatureGather<<<cores, nullptr, stream>>>(
      bytes(events), bytes(triplets), bytes(slots), bytes(table), bytes(out), event_count, tokens,
      width, cores);
  // clang-format on
#endif
}

}  // namespace sparsecore::ascend
