#include "server/store/model_store.h"

#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "engine/base/hash.h"
#include "engine/base/status.h"
#include "google/protobuf/util/time_util.h"
#include "rocksdb/write_batch.h"

namespace sparsecore {
namespace {

constexpr char kLiveKey[] = "live";
constexpr char kLastVersionKey[] = "last-version";
constexpr char kVersionPrefix[] = "version/";
constexpr char kModelPrefix[] = "model/";
constexpr char kActivationPrefix[] = "activation/";

// Padded, so that keys sort as their numbers do.
std::string NumberedKey(absl::string_view prefix, uint32_t number) {
  return absl::StrFormat("%s%010d", prefix, number);
}

std::string ReplayPrefix(uint32_t memory) { return NumberedKey("memory/", memory) + "/replay/"; }
std::string GuardPrefix(uint32_t memory) { return NumberedKey("memory/", memory) + "/guard/"; }

google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(absl::ToUnixMillis(time));
}

absl::Status DamagedRecord(const Database& database, absl::string_view key) {
  return absl::DataLossError(absl::StrCat("the store in ", database.path(), " is damaged at ", key,
                                          "; restore it from a copy, or train into a new one"));
}

template <typename Message>
absl::StatusOr<std::optional<Message>> ReadMessage(const Database& database,
                                                   const std::string& key) {
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, database.Get(key));
  if (!bytes) return std::nullopt;
  Message message;
  if (!message.ParseFromString(*bytes)) return DamagedRecord(database, key);
  return message;
}

template <typename Message>
absl::StatusOr<std::vector<Message>> ReadMessages(const Database& database,
                                                  const std::string& prefix) {
  std::vector<Message> messages;
  SC_RETURN_IF_ERROR(database.Scan(prefix, [&](absl::string_view bytes) {
    return messages.emplace_back().ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
               ? absl::OkStatus()
               : DamagedRecord(database, prefix);
  }));
  return messages;
}

// A key each, so that one example can be added or purged without rewriting the rest.
void PutExamples(const std::string& prefix, const std::vector<Example>& examples,
                 rocksdb::WriteBatch& batch) {
  uint32_t number = 0;
  for (const Example& example : examples) {
    batch.Put(NumberedKey(prefix, number++), EncodeExample(example));
  }
}

absl::Status ReadExamples(const Database& database, const std::string& prefix,
                          std::vector<Example>& examples) {
  return database.Scan(prefix, [&](absl::string_view bytes) {
    absl::StatusOr<Example> example = DecodeExample(bytes);
    if (!example.ok()) return DamagedRecord(database, prefix);
    examples.push_back(*std::move(example));
    return absl::OkStatus();
  });
}

// Makes `version` live after `live`, which is blank in a new store.
v1::Activation PutActivation(const v1::Activation& live, uint32_t version,
                             v1::Activation::Cause cause, uint32_t rollback_sequence,
                             absl::Time now, rocksdb::WriteBatch& batch) {
  v1::Activation next;
  next.set_sequence(live.sequence() + 1);
  next.set_version(version);
  *next.mutable_time() = ToTimestamp(now);
  next.set_cause(cause);
  next.set_rollback_sequence(rollback_sequence);
  const std::string bytes = next.SerializeAsString();
  batch.Put(NumberedKey(kActivationPrefix, next.sequence()), bytes);
  batch.Put(kLiveKey, bytes);
  return next;
}

}  // namespace

absl::StatusOr<v1::ModelVersion> ModelStore::AddTrained(v1::ModelVersion info,
                                                        absl::string_view model,
                                                        const Memory& memory, absl::Time now) {
  const std::lock_guard lock(write_mutex_);
  SC_ASSIGN_OR_RETURN(const auto stored_last, database_.Get(kLastVersionKey));
  uint32_t last = 0;
  if (stored_last && !absl::SimpleAtoi(*stored_last, &last)) {
    return DamagedRecord(database_, kLastVersionKey);
  }
  SC_ASSIGN_OR_RETURN(const auto stored_live, ReadMessage<v1::Activation>(database_, kLiveKey));
  const v1::Activation live = stored_live.value_or(v1::Activation());

  const uint32_t version = last + 1;
  info.set_version(version);
  *info.mutable_created() = ToTimestamp(now);
  info.set_model_bytes(model.size());
  info.set_checksum(HashBytes(model));

  rocksdb::WriteBatch batch;
  batch.Put(kLastVersionKey, absl::StrCat(version));
  batch.Put(NumberedKey(kVersionPrefix, version), info.SerializeAsString());
  batch.Put(NumberedKey(kModelPrefix, version), {model.data(), model.size()});
  PutExamples(ReplayPrefix(version), memory.replay, batch);
  PutExamples(GuardPrefix(version), memory.guard, batch);
  PutActivation(live, version, v1::Activation::TRAINED, live.sequence(), now, batch);
  SC_RETURN_IF_ERROR(database_.Commit(batch));
  database_.Settle();
  return info;
}

absl::StatusOr<std::vector<v1::ModelVersion>> ModelStore::ListVersions() const {
  return ReadMessages<v1::ModelVersion>(database_, kVersionPrefix);
}

absl::StatusOr<v1::ModelVersion> ModelStore::GetVersion(uint32_t version) const {
  SC_ASSIGN_OR_RETURN(
      auto info, ReadMessage<v1::ModelVersion>(database_, NumberedKey(kVersionPrefix, version)));
  if (info) return *std::move(info);
  return absl::NotFoundError(absl::StrCat("there is no version ", version,
                                          "; `sparsecore models list` shows the stored ones"));
}

absl::StatusOr<std::string> ModelStore::ReadModel(const v1::ModelVersion& info) const {
  auto bytes = database_.Get(NumberedKey(kModelPrefix, info.version()));
  if (!bytes.ok() && !absl::IsDataLoss(bytes.status())) return bytes.status();
  if (bytes.ok() && *bytes && HashBytes(**bytes) == info.checksum()) return **std::move(bytes);
  return absl::DataLossError(
      absl::StrCat("model version ", info.version(), " in ", database_.path(),
                   " is damaged: it is missing or fails its checksum; use another with `sparsecore "
                   "models rollback` "
                   "or `models activate`, train again, or restore the store from a copy"));
}

absl::StatusOr<Memory> ModelStore::ReadMemory(const v1::ModelVersion& info) const {
  Memory memory;
  SC_RETURN_IF_ERROR(ReadExamples(database_, ReplayPrefix(info.version()), memory.replay));
  SC_RETURN_IF_ERROR(ReadExamples(database_, GuardPrefix(info.version()), memory.guard));
  return memory;
}

absl::StatusOr<v1::Activation> ModelStore::Live() const {
  SC_ASSIGN_OR_RETURN(auto live, ReadMessage<v1::Activation>(database_, kLiveKey));
  if (live) return *std::move(live);
  return absl::NotFoundError(absl::StrCat("the store in ", database_.path(),
                                          " has no model yet; add one with `sparsecore train`"));
}

absl::StatusOr<v1::Activation> ModelStore::RollbackTarget() const {
  SC_ASSIGN_OR_RETURN(const v1::Activation live, Live());
  if (live.rollback_sequence() == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("there is nothing to roll back to from version ", live.version(),
                     "; choose a version with `sparsecore models activate`"));
  }
  const std::string key = NumberedKey(kActivationPrefix, live.rollback_sequence());
  SC_ASSIGN_OR_RETURN(auto target, ReadMessage<v1::Activation>(database_, key));
  if (!target) return DamagedRecord(database_, key);
  return *std::move(target);
}

absl::StatusOr<std::vector<v1::Activation>> ModelStore::ListActivations() const {
  return ReadMessages<v1::Activation>(database_, kActivationPrefix);
}

absl::StatusOr<v1::Activation> ModelStore::Activate(uint32_t version, absl::Time now) {
  const std::lock_guard lock(write_mutex_);
  SC_RETURN_IF_ERROR(GetVersion(version).status());
  SC_ASSIGN_OR_RETURN(v1::Activation live, Live());
  if (live.version() == version) return live;
  rocksdb::WriteBatch batch;
  live = PutActivation(live, version, v1::Activation::ACTIVATED, live.sequence(), now, batch);
  SC_RETURN_IF_ERROR(database_.Commit(batch));
  return live;
}

absl::StatusOr<v1::Activation> ModelStore::RollBack(absl::Time now) {
  const std::lock_guard lock(write_mutex_);
  SC_ASSIGN_OR_RETURN(v1::Activation live, Live());
  SC_ASSIGN_OR_RETURN(const v1::Activation target, RollbackTarget());
  rocksdb::WriteBatch batch;
  // It inherits the target's own way back, so that a second rollback does not undo the first.
  live = PutActivation(live, target.version(), v1::Activation::ROLLED_BACK,
                       target.rollback_sequence(), now, batch);
  SC_RETURN_IF_ERROR(database_.Commit(batch));
  return live;
}

}  // namespace sparsecore
