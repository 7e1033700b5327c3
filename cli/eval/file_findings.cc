#include "cli/eval/file_findings.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/detect/reasons.h"
#include "engine/events/values/timestamp.h"
#include "engine/features/state/stream_tracker.h"
#include "server/base/text.h"
#include "server/base/time.h"

namespace sparsecore {
namespace {

bool AreApart(absl::Time a, absl::Time b) {
  return absl::AbsDuration(a - b) > absl::Seconds(kBurstSeconds);
}

}  // namespace

void FileFindings::SetTime(const Event& event) {
  if (!event.time_micros) return;
  now_ = event.time_has_year ? absl::FromUnixMicros(*event.time_micros)
                             : LikelyTime(*event.time_micros, absl::Now());
}

void FileFindings::Add(int64_t line, const Record& record, const Event& event, const Record& values,
                       const v1::ScoreResult& result, uint64_t cause, bool is_attack) {
  Alert alert = {.source = ValidUtf8(event.source),
                 .event_time = event.time_micros ? std::optional(now_) : std::nullopt,
                 .result = result,
                 .record = record,
                 .fields = event.fields,
                 .cause = result.attack() == kNovelAttack ? cause : 0,
                 .source_field = event.source_origin.field};
  for (size_t i = 0; i < values.size(); ++i) alert.fields.Add(values[i].name, values[i].value);
  Add(alert, absl::StrCat("line-", line), is_attack);
}

void FileFindings::Add(const Notice& notice, uint32_t model_version) {
  Add(Alert::Of(notice, model_version, now_), std::string(notice.kind), /*is_attack=*/false);
}

void FileFindings::Add(const Alert& alert, std::string id, bool is_attack) {
  Open& open = open_[{alert.source, alert.result.attack(), alert.cause}];
  v1::Finding& finding = open.burst.finding;
  if (finding.count() > 0 && AreApart(open.last, now_)) ended_.push_back(std::exchange(open, {}));
  if (finding.count() == 0) {
    open.number = begun_++;
    finding.set_id(std::move(id));
    finding.set_source(alert.source);
    finding.set_kind(alert.result.attack());
    *finding.mutable_start() = ToTimestamp(now_);
  }
  if (finding.count() == 0 || alert.risk() > finding.risk()) alert.Describe(finding);
  finding.set_count(finding.count() + 1);
  *finding.mutable_end() = ToTimestamp(open.last = now_);
  open.burst.has_attack = open.burst.has_attack || is_attack;
}

std::vector<FileFindings::Burst> FileFindings::TakeEnded(StreamState stream) {
  const bool all = stream == StreamState::kEnded || open_.size() > kMaxOpen;
  if (all || AreApart(swept_at_, now_)) {
    swept_at_ = now_;
    std::erase_if(open_, [&](const auto& entry) {
      const bool has_ended = all || now_ - entry.second.last > absl::Seconds(kBurstSeconds);
      if (has_ended) ended_.push_back(entry.second);
      return has_ended;
    });
  }
  std::ranges::sort(ended_, {}, &Open::number);
  std::vector<Burst> bursts;
  for (Open& open : std::exchange(ended_, {})) {
    bursts.emplace_back(std::move(open.burst)).finding.set_sequence(++taken_);
  }
  return bursts;
}

}  // namespace sparsecore
