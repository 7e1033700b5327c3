#include "cli/eval/print_findings.h"

#include <cstdint>
#include <deque>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "cli/eval/file_findings.h"
#include "cli/output/alert_output.h"
#include "cli/output/notes.h"
#include "cli/output/report.h"
#include "engine/base/status.h"
#include "engine/features/history.h"
#include "server/alerts/ecs.h"
#include "server/base/text.h"
#include "server/scoring/batch_scorer.h"

namespace sparsecore {
namespace {

class FindingPrinter {
 public:
  FindingPrinter(const LoadedVersion& version, bool json, ScoreSummary& summary)
      : version_(version), json_(json), summary_(summary) {}

  absl::Status Run(RecordReader& reader) {
    constexpr size_t kBatchEvents = 64;
    scorer_.Start(version_);
    for (bool first = true;;) {
      Pending& next = batch_.emplace_back();
      const absl::StatusOr<bool> found = reader.Next(next.row);
      if (!found.value_or(false)) {
        batch_.pop_back();
        // What was read before an error is still reported.
        SC_RETURN_IF_ERROR(FinishBatch(StreamState::kEnded));
        return found.status();
      }
      if (std::exchange(first, false)) NoteIfTimeIsInDays(next.row.record, version_.model().parser);
      order_.Add(next.row, version_.model().parser);
      if (!next.row.status.ok()) next.result.set_error(ValidUtf8(next.row.status.message()));
      if (!next.row.status.ok() || !scorer_.Add(next.row.record, history_, 0, next.result)) {
        NoteFailure(next);
        batch_.pop_back();
      }
      if (batch_.size() == kBatchEvents || reader.MayBlock()) {
        SC_RETURN_IF_ERROR(FinishBatch(StreamState::kOpen));
      }
    }
  }

 private:
  struct Pending {
    Row row;
    v1::ScoreResult result;
  };

  void NoteFailure(const Pending& failed) {
    constexpr int kShown = 5;
    summary_.Count(failed.result);
    if (++failures_ <= kShown) {
      Note(absl::StrCat("line ", failed.row.line, ": ", failed.result.error()));
    }
  }

  absl::Status FinishBatch(StreamState stream) {
    SC_RETURN_IF_ERROR(scorer_.Finish());
    for (size_t index = 0; index < batch_.size(); ++index) {
      const auto& [row, result] = batch_[index];
      const Event& event = scorer_.scorer().event(index);
      summary_.Count(result);
      findings_.SetTime(event);
      if (!result.alert()) continue;
      findings_.Add(row.line, row.record, event, scorer_.scorer().values(index), result,
                    scorer_.cause(index));
    }
    batch_.clear();
    scorer_.Start(version_);
    for (const Notice& notice :
         TakeNotices(version_.model().profile, version_.thresholds, history_.entities(), stream)) {
      findings_.Add(notice, version_.info.version());
    }
    for (FileFindings::Burst& burst : findings_.TakeEnded(stream)) {
      v1::WatchFindingsResponse shown;
      shown.set_ecs(EcsJson(burst.finding));
      *shown.mutable_finding() = std::move(burst.finding);
      SC_RETURN_IF_ERROR(Report(shown, json_));
    }
    return absl::OkStatus();
  }

  const LoadedVersion& version_;
  const bool json_;
  ScoreSummary& summary_;
  History history_;
  BatchScorer scorer_;
  std::deque<Pending> batch_;  // The scorer points to the results.
  FileFindings findings_;
  OrderNote order_;
  int64_t failures_ = 0;
};

}  // namespace

absl::Status PrintFindings(RecordReader& reader, const LoadedVersion& version, bool json,
                           ScoreSummary& summary) {
  return FindingPrinter(version, json, summary).Run(reader);
}

}  // namespace sparsecore
