#ifndef SPARSECORE_SERVER_STORE_MODEL_STORE_H_
#define SPARSECORE_SERVER_STORE_MODEL_STORE_H_

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "proto/version.pb.h"
#include "server/store/database.h"
#include "trainer/data/example.h"

namespace sparsecore {

// Model versions, their memories, and which of them is live. Every change is one synced batch.
// docs/operations.md lists the keys. Thread-safe; a database must have only one.
class ModelStore {
 public:
  explicit ModelStore(Database& database) : database_(database) {}

  // Stores the result of a full training and makes it live. Returns `info` with its number, time,
  // memory, size and checksum filled in.
  absl::StatusOr<v1::ModelVersion> AddTrained(v1::ModelVersion info, absl::string_view model,
                                              const Memory& memory, absl::Time now);

  // Oldest first.
  absl::StatusOr<std::vector<v1::ModelVersion>> ListVersions() const;
  absl::StatusOr<v1::ModelVersion> GetVersion(uint32_t version) const;

  // The encoded model. DataLoss unless it has the checksum that it was stored with.
  absl::StatusOr<std::string> ReadModel(const v1::ModelVersion& info) const;
  absl::StatusOr<Memory> ReadMemory(const v1::ModelVersion& info) const;

  // The latest activation. NotFound if the store has no model yet.
  absl::StatusOr<v1::Activation> Live() const;
  // The earlier activation that RollBack() would restore.
  absl::StatusOr<v1::Activation> RollbackTarget() const;
  // Oldest first.
  absl::StatusOr<std::vector<v1::Activation>> ListActivations() const;

  // These move the live pointer without reading the model: ModelRegistry verifies it first.
  // Activating the live version changes nothing.
  absl::StatusOr<v1::Activation> Activate(uint32_t version, absl::Time now);
  absl::StatusOr<v1::Activation> RollBack(absl::Time now);

 private:
  Database& database_;
  std::mutex write_mutex_;  // Makes a change one step with the reads that it is based on.
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_MODEL_STORE_H_
