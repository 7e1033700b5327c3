#include "cli/eval/file_evaluation.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/output/notes.h"
#include "engine/base/random.h"
#include "engine/base/status.h"
#include "engine/detect/behaviour/judgement.h"
#include "engine/scorer.h"
#include "server/base/text.h"
#include "server/scoring/batch_scorer.h"

namespace sparsecore {
namespace {

float Severity(bool is_attack, float score) { return is_attack ? -score : score; }

bool SameKindOfMistake(const Mistake& a, const Mistake& b) {
  using Reason = v1::ScoreResult::Reason;
  return a.label == b.label && std::ranges::equal(a.result.reasons(), b.result.reasons(), {},
                                                  &Reason::text, &Reason::text);
}

class FileEvaluator {
 public:
  FileEvaluator(const std::string& path, const LoadedModel& model, const Thresholds& thresholds)
      : path_(path), model_(model) {
    result_.thresholds = thresholds;
  }

  absl::StatusOr<FileEvaluation> Run(SurveyedFile& file) && {
    constexpr size_t kBatchEvents = 64;
    scorer_.Start(model_, result_.thresholds);
    for (Row row;;) {
      SC_ASSIGN_OR_RETURN(const bool found, file.Next(row));
      if (!found) break;
      order_.Add(row, model_.model().parser);
      Add(row, file);
      if (batch_.size() == kBatchEvents) SC_RETURN_IF_ERROR(ScoreBatch());
    }
    SC_RETURN_IF_ERROR(file.CheckLabels());
    SC_RETURN_IF_ERROR(ScoreBatch());
    CountFindings(StreamState::kEnded);
    result_.view = std::move(tally_).Finish();
    for (std::vector<Example>& sample : samples_) {
      std::ranges::move(sample, std::back_inserter(result_.sample));
    }
    result_.figures = Evaluate(result_.outcomes, result_.thresholds);
    result_.curve = Curve(result_.outcomes);
    return std::move(result_);
  }

 private:
  struct Pending {
    Row row;
    const std::string* label = nullptr;  // Null if unknown.
  };

  void Add(const Row& row, SurveyedFile& file) {
    constexpr size_t kErrorsKept = 5;
    const absl::Status status = row.status.ok() ? scorer_.Add(row.record, history_) : row.status;
    if (!status.ok()) {
      ++result_.bad;
      if (result_.first_errors.size() == kErrorsKept) return;
      result_.first_errors.push_back(
          absl::StrCat(path_, " line ", row.line, ": ", status.message()));
      return;
    }
    const Event& event = scorer_.event(batch_.size());
    result_.formats.Count(event.format);
    const std::optional<std::string> attack = file.LabelOf(event);
    batch_.push_back({row, attack ? &*result_.labels.insert(*attack).first : nullptr});
    if (attack) return Sample(row.record, *attack);
    ++result_.unlabelled;
  }

  void Sample(const Record& record, const std::string& attack) {
    const size_t group = attack.empty() ? 0 : 1;
    std::vector<Example>& sample = samples_[group];
    const size_t seen = seen_[group]++;
    const size_t slot = seen < FileEvaluation::kSampled ? seen : random_.Below(seen + 1);
    if (slot >= FileEvaluation::kSampled) return;
    sample.resize(std::max(sample.size(), slot + 1));
    sample[slot] = {record, scorer_.snapshot(batch_.size() - 1), attack};
  }

  absl::Status ScoreBatch() {
    if (batch_.empty()) return absl::OkStatus();
    SC_ASSIGN_OR_RETURN(const std::span<const Detection> detections, scorer_.Finish());
    for (size_t index = 0; index < batch_.size(); ++index) {
      if (batch_[index].label == nullptr) continue;
      const Outcome& outcome =
          result_.outcomes.emplace_back(Outcome{detections[index], *batch_[index].label});
      if (detections[index].alert == outcome.attack.empty()) NoteMistake(index, outcome);
      NoteForOperators(index);
    }
    CountFindings(StreamState::kOpen);
    batch_.clear();
    scorer_.Start(model_, result_.thresholds);
    return absl::OkStatus();
  }

  void NoteForOperators(size_t index) {
    const auto& [row, label] = batch_[index];
    const Event& event = scorer_.event(index);
    const Detection& detection = scorer_.results()[index];
    tally_.Add(event, *label, detection.alert);
    findings_.SetTime(event);
    if (!detection.alert) return;
    const Explanation& explanation = scorer_.Explain(index);
    v1::ScoreResult result;
    FillResult(detection, result);
    FillResult(explanation, result);
    findings_.Add(row.line, row.record, event, /*values=*/{}, result, explanation.cause,
                  !label->empty());
  }

  void CountFindings(StreamState stream) {
    for (const Notice& notice :
         TakeNotices(model_.model().profile, result_.thresholds, history_.entities(), stream)) {
      findings_.Add(notice, /*model_version=*/0);
    }
    for (const FileFindings::Burst& burst : findings_.TakeEnded(stream)) tally_.Add(burst);
  }

  void NoteMistake(size_t index, const Outcome& outcome) {
    const bool missed = !outcome.attack.empty();
    std::vector<Mistake>& worst = missed ? result_.misses : result_.false_alerts;
    const auto severity = [&](const Mistake& m) { return Severity(missed, m.result.score()); };
    if (worst.size() == FileEvaluation::kMistakesKept &&
        Severity(missed, outcome.score) <= severity(worst.back())) {
      return;
    }
    const Row& row = batch_[index].row;
    Mistake mistake{row.line, std::string(outcome.attack), Excerpt(row.record)};
    FillResult(scorer_.results()[index], mistake.result);
    FillResult(scorer_.Explain(index), mistake.result);
    const auto same = std::ranges::find_if(worst, std::bind_front(SameKindOfMistake, mistake));
    if (same == worst.end()) {
      worst.push_back(std::move(mistake));
    } else if (severity(mistake) > severity(*same)) {
      *same = std::move(mistake);
    }
    std::ranges::stable_sort(worst, std::greater(), severity);
    if (worst.size() > FileEvaluation::kMistakesKept) worst.pop_back();
  }

  const std::string& path_;
  const LoadedModel& model_;
  History history_;
  Scorer scorer_;
  FileFindings findings_;
  OperatorTally tally_;
  OrderNote order_;
  std::vector<Pending> batch_;
  Random random_{1};
  std::array<std::vector<Example>, 2> samples_;  // Normal events, and attacks.
  std::array<size_t, 2> seen_{};
  FileEvaluation result_;
};

}  // namespace

double FileEvaluation::PrecisionAtAPlant() const {
  const double caught = kPlantAttackShare * figures.recall();
  const double wrong = (1 - kPlantAttackShare) * figures.false_alerts_per_million() / 1e6;
  return caught == 0 ? 0 : caught / (caught + wrong);
}

absl::StatusOr<FileEvaluation> EvaluateFile(const std::string& path, SurveyedFile& file,
                                            const LoadedModel& model,
                                            const Thresholds& thresholds) {
  return FileEvaluator(path, model, thresholds).Run(file);
}

TableRows OperatorRows(const FileEvaluation& evaluation, bool by_source) {
  const auto part = [](int64_t some, int64_t all) {
    return absl::StrCat(WithCommas(some), " of ", WithCommas(all));
  };
  const OperatorView& view = evaluation.view;
  TableRows rows = {{"episodes caught", part(view.episodes_caught, view.episodes)}};
  if (const std::optional<double> median = view.median_seconds_to_detect()) {
    rows.push_back({"median time to detect", Lasting(*median)});
    rows.push_back({"longest time to detect", Lasting(view.seconds_to_detect.back())});
  }
  rows.push_back({"false findings", part(view.false_findings, view.findings)});
  if (const std::optional<double> daily = view.false_findings_per_day()) {
    rows.push_back({"false findings a day", absl::StrFormat("%.2f", *daily)});
  }
  if (evaluation.findings_budget) {
    rows.push_back({"budget a day", absl::StrFormat("%.2f", *evaluation.findings_budget)});
  }
  if (by_source) {
    const OperatorView::Sources& sources = view.sources;
    rows.push_back({"attacked sources caught", part(sources.caught, sources.attacked)});
    rows.push_back(
        {"other sources accused", part(sources.falsely_accused, sources.all - sources.attacked)});
    rows.push_back({"F1 by source", Ratio(sources.f1())});
  }
  return rows;
}

}  // namespace sparsecore
