#include "server/store/memories.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "server/store/records.h"

namespace sparsecore {
namespace {

using ManifestSet = stored::Manifest::Set;

absl::StatusOr<stored::Manifest> ReadManifest(const Database& database, uint32_t version) {
  const std::string key = NumberedKey(kManifestPrefix, version);
  SC_ASSIGN_OR_RETURN(auto manifest, ReadMessage<stored::Manifest>(database, key));
  for (const ManifestSet* set : {&manifest.replay(), &manifest.guard()}) {
    if (set->serials_size() != set->feedback_ids_size()) return DamagedRecord(database, key);
  }
  return manifest;
}

void AddEntry(uint64_t serial, uint64_t feedback_id, ManifestSet& set) {
  set.add_serials(serial);
  set.add_feedback_ids(feedback_id);
}

absl::Status ReadSet(const Database& database, const ManifestSet& listed,
                     std::vector<Example>& examples, ManifestSet& found) {
  examples.reserve(listed.serials_size());
  for (int index = 0; index < listed.serials_size(); ++index) {
    const std::string key = NumberedKey(kExamplePrefix, listed.serials(index));
    SC_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, database.Get(key));
    if (!bytes && listed.feedback_ids(index) != 0) continue;  // Withdrawn.
    if (!bytes) return DamagedRecord(database, key);
    absl::StatusOr<Example> example = DecodeExample(*bytes);
    if (!example.ok()) return DamagedRecord(database, key);
    examples.push_back(*std::move(example));
    AddEntry(listed.serials(index), listed.feedback_ids(index), found);
  }
  return absl::OkStatus();
}

ManifestSet PutSet(Transaction& transaction, const ManifestSet& base, const SetUpdate& update) {
  ManifestSet set;
  for (int index = 0; index < base.serials_size(); ++index) {
    if (std::ranges::binary_search(update.dropped, static_cast<size_t>(index))) continue;
    AddEntry(base.serials(index), base.feedback_ids(index), set);
  }
  for (const Example& example : update.added) {
    const uint64_t serial = ++transaction.head().last_example;
    transaction.Put(NumberedKey(kExamplePrefix, serial), EncodeExample(example));
    AddEntry(serial, example.feedback_id, set);
  }
  return set;
}

uint32_t PurgeSet(Transaction& transaction, const IdSet& feedback, const ManifestSet& set) {
  uint32_t purged = 0;
  for (int index = 0; index < set.serials_size(); ++index) {
    if (!feedback.contains(set.feedback_ids(index))) continue;
    transaction.Delete(NumberedKey(kExamplePrefix, set.serials(index)));
    ++purged;
  }
  return purged;
}

absl::StatusOr<IdSet> SerialsOf(const Database& database, std::span<const uint32_t> versions) {
  IdSet serials;
  for (const uint32_t version : versions) {
    SC_ASSIGN_OR_RETURN(const stored::Manifest manifest, ReadManifest(database, version));
    for (const ManifestSet* set : {&manifest.replay(), &manifest.guard()}) {
      serials = serials | IdSet({set->serials().begin(), set->serials().end()});
    }
  }
  return serials;
}

}  // namespace

absl::StatusOr<StoredMemory> ReadMemory(const Database& database, uint32_t version) {
  SC_ASSIGN_OR_RETURN(const stored::Manifest listed, ReadManifest(database, version));
  StoredMemory found;
  SC_RETURN_IF_ERROR(
      ReadSet(database, listed.replay(), found.memory.replay, *found.manifest.mutable_replay()));
  SC_RETURN_IF_ERROR(
      ReadSet(database, listed.guard(), found.memory.guard, *found.manifest.mutable_guard()));
  return found;
}

stored::Manifest PutMemory(Transaction& transaction, uint32_t version, const stored::Manifest& base,
                           const MemoryUpdate& update) {
  stored::Manifest manifest;
  *manifest.mutable_replay() = PutSet(transaction, base.replay(), update.replay);
  *manifest.mutable_guard() = PutSet(transaction, base.guard(), update.guard);
  transaction.Put(NumberedKey(kManifestPrefix, version), manifest.SerializeAsString());
  return manifest;
}

absl::Status DropMemories(Transaction& transaction, std::span<const uint32_t> dropped,
                          std::span<const uint32_t> kept) {
  SC_ASSIGN_OR_RETURN(const IdSet released, SerialsOf(transaction.database(), dropped));
  SC_ASSIGN_OR_RETURN(const IdSet needed, SerialsOf(transaction.database(), kept));
  for (const uint64_t serial : released - needed) {
    transaction.Delete(NumberedKey(kExamplePrefix, serial));
  }
  for (const uint32_t version : dropped) transaction.Delete(NumberedKey(kManifestPrefix, version));
  return absl::OkStatus();
}

absl::Status PurgeMemory(Transaction& transaction, const IdSet& feedback, v1::ModelVersion& info) {
  SC_ASSIGN_OR_RETURN(const stored::Manifest manifest,
                      ReadManifest(transaction.database(), info.version()));
  info.set_replay_events(info.replay_events() - PurgeSet(transaction, feedback, manifest.replay()));
  info.set_guard_events(info.guard_events() - PurgeSet(transaction, feedback, manifest.guard()));
  return absl::OkStatus();
}

}  // namespace sparsecore
