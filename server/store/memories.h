#ifndef SPARSECORE_SERVER_STORE_MEMORIES_H_
#define SPARSECORE_SERVER_STORE_MEMORIES_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "proto/store.pb.h"
#include "server/store/transaction.h"
#include "trainer/data/example.h"
#include "trainer/incremental/learn.h"

namespace sparsecore {

// Each version has a replay memory and a guard set of its own, so that whichever is live can go on
// learning from exactly what it knew. A version stores only a manifest. The examples are stored
// once, and shared by all that list them.

struct StoredMemory {
  Memory memory;
  stored::Manifest manifest;  // Of the same examples, in the same order.
};

// Without what came from feedback that has been withdrawn.
absl::StatusOr<StoredMemory> ReadMemory(const Database& database, uint32_t version);

// Gives `version` the examples of `base` after `update`. Returns its manifest.
stored::Manifest PutMemory(Transaction& transaction, uint32_t version, const stored::Manifest& base,
                           const MemoryUpdate& update);

// Deletes the manifests of `dropped`, and the examples that none of `kept` lists.
absl::Status DropMemories(Transaction& transaction, std::span<const uint32_t> dropped,
                          std::span<const uint32_t> kept);

// Deletes a version's examples that came from `feedback`, and lowers the counts in `info`.
absl::Status PurgeMemory(Transaction& transaction, const IdSet& feedback, v1::ModelVersion& info);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_MEMORIES_H_
