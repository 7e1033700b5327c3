#include "server/alerts/finding_log.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "rocksdb/write_batch.h"
#include "server/alerts/scored_event.h"
#include "server/base/time.h"
#include "server/store/records.h"

namespace sparsecore {
namespace {

constexpr absl::string_view kFindingIdPrefix = "finding-";
constexpr size_t kFindingsPerPage = 64;

std::string FindingKey(uint64_t sequence) { return NumberedKey(kFindingPrefix, sequence); }

}  // namespace

absl::StatusOr<std::unique_ptr<FindingLog>> FindingLog::Open(Database& database, uint64_t keep,
                                                             uint64_t run) {
  SC_ASSIGN_OR_RETURN(const uint64_t last, ReadNumber(database, kLastFindingKey, 0));
  return std::unique_ptr<FindingLog>(new FindingLog(database, keep, run & EventId::kRunMask, last));
}

bool FindingLog::IsFindingId(absl::string_view id) {
  return absl::StartsWithIgnoreCase(absl::StripAsciiWhitespace(id), kFindingIdPrefix);
}

std::string FindingLog::TidyId(absl::string_view id) {
  constexpr size_t kMaxIdBytes = 64;
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(id).substr(0, kMaxIdBytes));
}

absl::Status FindingLog::Append(std::vector<v1::Finding> findings, rocksdb::WriteBatch& batch) {
  const MutexLock turn(append_mutex_);
  uint64_t sequence = last();
  for (v1::Finding& finding : findings) {
    finding.set_sequence(++sequence);
    finding.set_id(
        absl::StrCat(kFindingIdPrefix, sequence, "-", absl::Hex(run_, absl::kZeroPad12)));
    batch.Put(FindingKey(sequence), finding.SerializeAsString());
  }
  if (!findings.empty()) batch.Put(kLastFindingKey, absl::StrCat(sequence));
  // First, so that after a crash no sequence is used again that a reader has seen.
  absl::Status stored = StoreBacklog();
  if (stored.ok() && batch.Count() > 0) stored = database_.Commit(batch);
  Announce(std::move(findings), stored.ok());
  return stored;
}

absl::Status FindingLog::StoreBacklog() {
  constexpr size_t kMaxCommitBytes = size_t{1} << 20;
  MutexLock lock(mutex_);
  while (stored_ < last_) {
    const uint64_t first_in_memory = last_ + 1 - latest_.size();
    uint64_t through = std::max(stored_, first_in_memory - 1);
    rocksdb::WriteBatch batch;
    while (through < last_ && batch.GetDataSize() < kMaxCommitBytes) {
      ++through;
      batch.Put(FindingKey(through), latest_[through - first_in_memory].SerializeAsString());
    }
    batch.Put(kLastFindingKey, absl::StrCat(through));
    lock.Unlock();
    absl::Status committed = database_.Commit(batch);
    lock.Lock();
    if (!committed.ok()) return committed;
    stored_ = through;
  }
  return absl::OkStatus();
}

absl::Status FindingLog::Adopt(std::vector<v1::Finding> findings) {
  const MutexLock turn(append_mutex_);
  SC_RETURN_IF_ERROR(StoreBacklog());
  uint64_t sequence = last();
  std::vector<v1::Finding> fresh;
  rocksdb::WriteBatch batch;
  for (v1::Finding& finding : findings) {
    if (!IsFindingId(finding.id()) || finding.id() != TidyId(finding.id()) ||
        finding.replica().empty()) {
      return absl::InvalidArgumentError("a replica's finding needs its `id` and its `replica`");
    }
    const std::string key = kAdoptedFindingPrefix + finding.id();
    SC_ASSIGN_OR_RETURN(const uint64_t known, ReadNumber(database_, key, 0));
    if (known != 0) continue;
    finding.set_sequence(++sequence);
    batch.Put(FindingKey(sequence), finding.SerializeAsString());
    batch.Put(key, absl::StrCat(sequence));
    fresh.push_back(std::move(finding));
  }
  if (fresh.empty()) return absl::OkStatus();
  batch.Put(kLastFindingKey, absl::StrCat(sequence));
  SC_RETURN_IF_ERROR(database_.Commit(batch));
  Announce(std::move(fresh), /*stored=*/true);
  return absl::OkStatus();
}

void FindingLog::Announce(std::vector<v1::Finding> findings, bool stored) {
  // While writes fail, memory has the only copy.
  const size_t max_bytes = size_t{stored ? 4U : 64U} << 20;
  const MutexLock lock(mutex_);
  last_ += findings.size();
  if (stored) stored_ = last_;
  for (v1::Finding& finding : findings) {
    latest_bytes_ += finding.ByteSizeLong();
    latest_.push_back(std::move(finding));
  }
  for (; latest_.size() > keep_ || latest_bytes_ > max_bytes; latest_.pop_front()) {
    latest_bytes_ -= latest_.front().ByteSizeLong();
  }
  appended_.NotifyAll();
}

absl::Status FindingLog::Trim(absl::Time cutoff, absl::Time now, uint64_t delivered) {
  constexpr uint32_t kMaxDeletes = 16'384;
  constexpr int kMaxPassed = 256;
  const uint64_t newest = last();
  uint64_t reached = trimmed_;
  int passed = 0;
  rocksdb::WriteBatch batch;
  const auto drop = [&](absl::string_view key, absl::string_view value) {
    v1::Finding finding;
    const bool kept = finding.ParseFromArray(value.data(), static_cast<int>(value.size())) &&
                      finding.sequence() + keep_ > newest &&
                      (finding.sequence() > delivered || FromTimestamp(finding.end()) >= cutoff);
    // One that a wrong clock has dated in the future must not keep all that follow it.
    if (kept) {
      return finding.sequence() <= delivered && FromTimestamp(finding.end()) > now &&
             ++passed < kMaxPassed;
    }
    batch.Delete({key.data(), key.size()});
    if (!finding.replica().empty()) batch.Delete(kAdoptedFindingPrefix + finding.id());
    if (passed == 0) reached = std::max(reached, finding.sequence());
    return batch.Count() < kMaxDeletes;
  };
  SC_RETURN_IF_ERROR(database_.Walk(FindingKey(trimmed_ + 1), FindingKey(newest + 1),
                                    Database::Order::kRising, drop));
  if (batch.Count() > 0) SC_RETURN_IF_ERROR(database_.Commit(batch));
  trimmed_ = reached;
  return absl::OkStatus();
}

absl::StatusOr<FindingLog::Page> FindingLog::ReadAfter(uint64_t sequence,
                                                       absl::Duration patience) const {
  MutexLock lock(mutex_);
  while (last_ <= sequence && appended_.WaitFor(lock, patience)) {
  }
  const uint64_t first_in_memory = last_ + 1 - latest_.size();
  if (sequence < first_in_memory - 1) {
    lock.Unlock();
    return ReadStored(sequence + 1, first_in_memory);
  }
  Page page = {.through = sequence};
  while (page.through < last_ && page.findings.size() < kFindingsPerPage) {
    page.findings.push_back(latest_[++page.through - first_in_memory]);
  }
  return page;
}

absl::StatusOr<FindingLog::Page> FindingLog::ReadStored(uint64_t first, uint64_t end) const {
  Page page;
  const auto collect = [&](absl::string_view /*key*/, absl::string_view value) {
    // A damaged one is missed, rather than stop all that follow it.
    if (v1::Finding finding; finding.ParseFromArray(value.data(), static_cast<int>(value.size()))) {
      page.findings.push_back(std::move(finding));
    }
    return page.findings.size() < kFindingsPerPage;
  };
  SC_RETURN_IF_ERROR(
      database_.Walk(FindingKey(first), FindingKey(end), Database::Order::kRising, collect));
  page.through = page.findings.empty() ? end - 1 : page.findings.back().sequence();
  return page;
}

absl::StatusOr<v1::Finding> FindingLog::Find(absl::string_view id) const {
  const std::string wanted = TidyId(id);
  // An id holds the sequence that it got from the server that made it.
  const absl::string_view rest = absl::StripPrefix(wanted, kFindingIdPrefix);
  SC_ASSIGN_OR_RETURN(uint64_t sequence, ReadNumber(database_, kAdoptedFindingPrefix + wanted, 0));
  if (sequence > 0 ||
      (absl::SimpleAtoi(rest.substr(0, rest.find('-')), &sequence) && sequence > 0)) {
    SC_ASSIGN_OR_RETURN(std::optional<v1::Finding> finding, At(sequence));
    if (finding && finding->id() == wanted) return *std::move(finding);
  }
  return absl::NotFoundError(absl::StrCat(
      "this store has no ", wanted,
      ": it is mistyped, another server's, or past --keep-findings or --alert-days; send the event "
      "itself instead"));
}

absl::StatusOr<std::optional<v1::Finding>> FindingLog::At(uint64_t sequence) const {
  MutexLock lock(mutex_);
  if (sequence == 0 || sequence > last_) return std::nullopt;
  if (const uint64_t later = last_ - sequence; later < latest_.size()) {
    return latest_[latest_.size() - 1 - later];
  }
  lock.Unlock();
  SC_ASSIGN_OR_RETURN(Page page, ReadStored(sequence, sequence + 1));
  if (page.findings.empty()) return std::nullopt;
  return std::move(page.findings[0]);
}

absl::StatusOr<std::string> FindingLog::IdAt(uint64_t sequence) const {
  SC_ASSIGN_OR_RETURN(const std::optional<v1::Finding> finding, At(sequence));
  return finding ? finding->id() : "";
}

uint64_t FindingLog::last() const {
  const MutexLock lock(mutex_);
  return last_;
}

uint64_t FindingLog::unstored() const {
  const MutexLock lock(mutex_);
  return last_ - stored_;
}

}  // namespace sparsecore
