#ifndef SPARSECORE_SERVER_STORE_ACTIVATIONS_H_
#define SPARSECORE_SERVER_STORE_ACTIVATIONS_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "proto/version.pb.h"
#include "server/store/transaction.h"

namespace sparsecore {

// The live pointer, and the record of where it has been.

// Makes `version`, which has learnt `learnt`, live. A rollback from it restores the activation with
// `rollback_sequence`: by default, the one that it replaces.
void MakeLive(Transaction& transaction, uint32_t version, const IdSet& learnt,
              v1::Activation::Cause cause, absl::Time now,
              std::optional<uint32_t> rollback_sequence = std::nullopt);

// The activation that a rollback from `live` restores: the nearest on its way back whose version is
// another, and still stored.
absl::StatusOr<std::optional<v1::Activation>> FindRollback(const Database& database,
                                                           const v1::Activation& live);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_ACTIVATIONS_H_
