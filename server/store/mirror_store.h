#ifndef SPARSECORE_SERVER_STORE_MIRROR_STORE_H_
#define SPARSECORE_SERVER_STORE_MIRROR_STORE_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "proto/detection.pb.h"
#include "proto/version.pb.h"
#include "server/store/database.h"

namespace sparsecore {

// A replica's store holds one version: a copy of its primary's live one, under the same number and
// with no memory. In all else it is a store like any other.

// In one Transaction, makes the copy live in place of the last one. Returns `info` as it is stored.
absl::StatusOr<v1::ModelVersion> PutMirrored(Database& database, v1::ModelVersion info,
                                             absl::string_view model, const v1::Budget& budget,
                                             absl::Time now);

// Whether `info`, a version of this store, is such a copy.
absl::StatusOr<bool> IsMirrored(const Database& database, const v1::ModelVersion& info);

// FailedPrecondition if the store has versions or feedback of its own.
absl::Status CheckOnlyMirrors(const Database& database);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_MIRROR_STORE_H_
