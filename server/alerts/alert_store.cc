#include "server/alerts/alert_store.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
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

EventId IdInKey(absl::string_view text) {
  EventId id;
  std::ignore = text.size() == 44 && absl::SimpleHexAtoi(text.substr(0, 16), &id.millis) &&
                absl::SimpleHexAtoi(text.substr(16, 12), &id.run) &&
                absl::SimpleHexAtoi(text.substr(28), &id.sequence);
  return id;
}

absl::Status DamagedAlert() {
  return absl::DataLossError("a stored alert is damaged; restore a backup of the store");
}

// One that is damaged matches, so that decoding it reports that.
bool Matches(const AlertQuery& query, absl::string_view key_text, absl::string_view value) {
  if (query.accepts && !query.accepts(IdInKey(key_text))) return false;
  if (query.source.empty() && query.kind.empty()) return true;
  stored::AlertData data;
  if (!data.ParseFromArray(value.data(), static_cast<int>(value.size()))) return true;
  if (!query.source.empty() && data.source() != query.source) return false;
  v1::ScoreResult result;
  return query.kind.empty() || !result.ParseFromString(data.result()) ||
         result.attack() == query.kind;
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
    return DamagedAlert();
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
  std::vector<std::pair<std::string, std::string>> entries;
  for (const Alert& alert : alerts) entries.emplace_back(Key(alert.id), EncodeAlert(alert));
  return Put(entries);
}

absl::Status AlertStore::Append(std::span<const ContextPart> parts) {
  std::vector<std::pair<std::string, std::string>> entries;
  for (const auto& [alert, number, events] : parts) {
    entries.emplace_back(absl::StrFormat("%s/%02x", Key(alert), number),
                         events.SerializeAsString());
  }
  return Put(entries);
}

absl::Status AlertStore::Put(std::span<const std::pair<std::string, std::string>> entries) {
  if (entries.empty()) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(uint64_t bytes, Bytes());
  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : entries) {
    batch.Put(key, value);
    bytes += key.size() + value.size();
    if (key < lowest_key_) lowest_key_ = key;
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

absl::StatusOr<v1::FindingEvents> AlertStore::FindContext(const EventId& id) const {
  v1::FindingEvents context;
  SC_RETURN_IF_ERROR(database_.Scan(Key(id) + "/", [&](absl::string_view part) {
    return context.MergeFromString(std::string(part)) ? absl::OkStatus() : DamagedAlert();
  }));
  return context;
}

absl::StatusOr<AlertPage> AlertStore::List(Database& database, const AlertQuery& query) {
  constexpr size_t kMaxListedBytes = size_t{2} << 20;  // gRPC clients take 4 MiB by default.
  constexpr size_t kMaxVisited = 20'000;
  const std::string begin = KeyText(EventId::FirstAt(query.since));
  const std::string end = std::min(KeyText(EventId::FirstAt(query.until)),
                                   query.before ? KeyText(*query.before) : "\xff");
  // Each kind's own page has all that it can add to their common one, down to where it stopped.
  std::map<std::string, std::string, std::greater<>> latest;
  std::string stopped;
  for (const Traffic traffic : {kLive, kReplayed}) {
    const std::string prefix = AlertStore(database, traffic).name_ + "/";
    size_t visited = 0;
    size_t count = 0;
    size_t bytes = 0;
    std::string reached;
    const auto collect = [&](absl::string_view key, absl::string_view value) {
      key.remove_prefix(prefix.size());
      if (absl::StrContains(key, '/')) return true;  // A part of a context.
      if (count == query.limit || bytes >= kMaxListedBytes || ++visited > kMaxVisited) {
        stopped = std::max(stopped, reached);
        return false;
      }
      reached = std::string(key);
      if (!Matches(query, key, value)) return true;
      latest.emplace(key, value);
      ++count;
      bytes += value.size();
      return true;
    };
    if (begin >= end) break;
    SC_RETURN_IF_ERROR(
        database.Walk(prefix + begin, prefix + end, Database::Order::kFalling, collect));
  }

  AlertPage page;
  if (!stopped.empty()) page.next = IdInKey(stopped);
  size_t bytes = 0;
  for (const auto& [key, value] : latest) {
    if (key < stopped) break;
    if (page.alerts.size() == query.limit || bytes >= kMaxListedBytes) {
      page.next = page.alerts.back().id;
      break;
    }
    SC_ASSIGN_OR_RETURN(page.alerts.emplace_back(), DecodeAlert(value));
    bytes += value.size();
  }
  return page;
}

absl::StatusOr<uint64_t> AlertStore::Bytes() const {
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> text, database_.Get(name_ + "-bytes"));
  uint64_t bytes = 0;
  if (!text || absl::SimpleAtoi(*text, &bytes)) return bytes;
  return absl::DataLossError("the size of the stored alerts is damaged; restore the store");
}

}  // namespace sparsecore
