#include "server/alerts/alert_store.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "proto/journal.pb.h"
#include "rocksdb/write_batch.h"
#include "trainer/data/example.h"

namespace sparsecore {
namespace {

constexpr uint32_t kAlertFormat = 1;

// Sorts as its time does.
std::string KeyText(const EventId& id) {
  return absl::StrFormat("%016x%012x%016x", id.millis, id.run, id.sequence);
}

std::string EncodeAlert(const Alert& alert) {
  stored::AlertData data;
  data.set_format_version(kAlertFormat);
  data.set_id(alert.id.ToString());
  data.set_event(EncodeExample(alert.record, alert.snapshot));
  data.set_score(alert.result.score());
  data.set_model_version(alert.result.model_version());
  data.set_result(alert.result.SerializeAsString());
  data.set_scope(alert.scope);
  data.set_source(alert.source);
  if (alert.event_time) data.set_event_time_micros(absl::ToUnixMicros(*alert.event_time));
  return data.SerializeAsString();
}

absl::StatusOr<Alert> DecodeAlert(absl::string_view bytes) {
  stored::AlertData data;
  const bool parsed = data.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (parsed && data.format_version() > kAlertFormat) {
    return absl::FailedPreconditionError("a stored alert has a later format; upgrade SparseCore");
  }
  const absl::StatusOr<EventId> id = EventId::Parse(data.id());
  absl::StatusOr<Example> example = DecodeExample(data.event());
  v1::ScoreResult result;
  if (!parsed || !id.ok() || !example.ok() || !result.ParseFromString(data.result())) {
    return absl::DataLossError("a stored alert is damaged; restore a backup of the store");
  }
  Alert alert = {.id = *id,
                 .scope = data.scope(),
                 .source = data.source(),
                 .result = std::move(result),
                 .record = std::move(example->record),
                 .snapshot = std::move(example->history)};
  if (data.has_event_time_micros()) {
    alert.event_time = absl::FromUnixMicros(data.event_time_micros());
  }
  return alert;
}

}  // namespace

std::string AlertStore::Key(const EventId& id) const {
  return absl::StrCat(name_, "/", KeyText(id));
}

absl::Status AlertStore::Append(std::span<const Alert> alerts) {
  if (alerts.empty()) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(uint64_t bytes, Bytes());
  rocksdb::WriteBatch batch;
  for (const Alert& alert : alerts) {
    const std::string key = Key(alert.id);
    const std::string value = EncodeAlert(alert);
    batch.Put(key, value);
    bytes += key.size() + value.size();
    lowest_key_ = std::min(lowest_key_, key);
  }
  batch.Put(name_ + "-bytes", absl::StrCat(bytes));
  return database_.Commit(batch);
}

absl::Status AlertStore::Trim(absl::Time cutoff, uint64_t max_bytes) {
  constexpr uint32_t kMaxDeletesPerCommit = 4096;
  const std::string first_kept = Key(EventId::FirstAt(cutoff));
  SC_ASSIGN_OR_RETURN(uint64_t bytes, Bytes());
  while (true) {
    rocksdb::WriteBatch batch;
    std::string reached = std::max(lowest_key_, name_ + "/");
    const auto drop = [&](absl::string_view key, absl::string_view value) {
      reached = std::string(key);
      if (reached >= first_kept && bytes <= max_bytes) return false;
      batch.Delete(reached);
      bytes -= std::min<uint64_t>(bytes, key.size() + value.size());
      return batch.Count() < kMaxDeletesPerCommit;
    };
    SC_RETURN_IF_ERROR(
        database_.Walk(std::string(reached), name_ + "/\xff", Database::Order::kRising, drop));
    const uint32_t deletes = batch.Count();
    if (deletes > 0) {
      batch.Put(name_ + "-bytes", absl::StrCat(bytes));
      SC_RETURN_IF_ERROR(database_.Commit(batch));
    }
    lowest_key_ = reached;
    if (deletes < kMaxDeletesPerCommit) return absl::OkStatus();
  }
}

absl::StatusOr<std::optional<Alert>> AlertStore::Find(const EventId& id) const {
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> value, database_.Get(Key(id)));
  if (!value) return std::nullopt;
  return DecodeAlert(*value);
}

absl::StatusOr<std::vector<Alert>> AlertStore::List(Database& database, size_t limit,
                                                    const std::optional<EventId>& before) {
  constexpr size_t kMaxListedBytes = size_t{2} << 20;  // gRPC clients take 4 MiB by default.
  // Each kind's own page has all that it can add to their common one.
  std::map<std::string, std::string, std::greater<>> latest;
  for (const Traffic traffic : {kLive, kReplayed}) {
    const std::string prefix = AlertStore(database, traffic).name_ + "/";
    size_t count = 0;
    size_t bytes = 0;
    const auto collect = [&](absl::string_view key, absl::string_view value) {
      latest.emplace(key.substr(prefix.size()), value);
      return ++count < limit && (bytes += value.size()) < kMaxListedBytes;
    };
    SC_RETURN_IF_ERROR(database.Walk(prefix, prefix + (before ? KeyText(*before) : "\xff"),
                                     Database::Order::kFalling, collect));
  }
  std::vector<Alert> alerts;
  size_t bytes = 0;
  for (const auto& [key, value] : latest) {
    if (alerts.size() == limit || bytes >= kMaxListedBytes) break;
    SC_ASSIGN_OR_RETURN(alerts.emplace_back(), DecodeAlert(value));
    bytes += value.size();
  }
  return alerts;
}

absl::StatusOr<uint64_t> AlertStore::Bytes() const {
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> text, database_.Get(name_ + "-bytes"));
  uint64_t bytes = 0;
  if (!text || absl::SimpleAtoi(*text, &bytes)) return bytes;
  return absl::DataLossError("the size of the stored alerts is damaged; restore the store");
}

}  // namespace sparsecore
