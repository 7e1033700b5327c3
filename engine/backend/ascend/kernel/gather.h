#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_KERNEL_GATHER_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_KERNEL_GATHER_H_

#include <cstdint>

// ConditionalFeatureGather: for each token, the sum of its features' embedding rows, each times the
// feature's value. Pruned rows are skipped, and tokens that an event lacks are zeros.
//
// This is all that the host and the kernel share. The card's compiler reads it as C++17.
namespace sparsecore::ascend {

struct GatherTriplet {
  uint32_t token;  // Counted through its tile.
  uint32_t channel;
  float value;
};

// Where an event's features are. An event that only pads the batch is all zeros.
struct GatherEvent {
  uint32_t first_triplet;  // Of its whole tile, as is the next.
  uint32_t end_triplet;
  uint32_t first_token;  // Its own, within that tile.
  uint32_t tokens;
};

// The addresses are on the card.
struct GatherArguments {
  void* events;    // GatherEvent [event_count]
  void* triplets;  // GatherTriplet [...], in any order within a tile
  void* slots;     // uint32 [channels]: each channel's row of the table, or 0 if it is pruned
  void* table;     // fp16 [rows x width]
  void* out;       // fp16 [tokens x event_count x width]
  uint32_t event_count;
  uint32_t tokens;  // At most 32.
  uint32_t width;   // A multiple of 16.
};

// Enqueues the kernel on an aclrtStream.
using GatherKernel = void(const GatherArguments* arguments, void* stream);

// The number in its name rises with any change to this file, so an old library is never called.
inline constexpr char kGatherKernelName[] = "SparseCoreGather1";
inline constexpr char kGatherKernelLibrary[] = "libsparsecore_gather.so";

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_KERNEL_GATHER_H_
