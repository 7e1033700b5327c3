#include "server/cli/output/terminal_output.h"

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "server/cli/output/console.h"
#include "server/cli/output/table.h"
#include "server/feedback/feedback_page.h"
#include "server/text/explanation.h"
#include "server/text/text.h"

namespace sparsecore {
namespace {

std::string Ratio(double ratio) { return absl::StrFormat("%.4f", ratio); }

std::string When(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

std::string PresetText(const v1::Training& training) {
  return training.preset() + (training.dense() ? ", dense" : "") +
         (training.structured() ? ", structured" : "");
}

std::string InputText(const v1::InputSettings& input) {
  return absl::StrCat(
      "label=", input.label_field(), " time=", input.time_field(), " source=", input.source_field(),
      " message=", input.message_field(),
      input.ignored_fields().empty() ? "" : " ignored=", absl::StrJoin(input.ignored_fields(), ","),
      input.source_rules().empty() ? "" : " source-from=",
      absl::StrJoin(input.source_rules(), ","));
}

// "rolled back", of ROLLED_BACK.
std::string InWords(const std::string& enumerator) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(enumerator), {{"_", " "}});
}

std::string UnlessZero(uint64_t number) { return number == 0 ? "" : absl::StrCat(number); }

std::string CountedEvents(uint64_t events) {
  return Counted(static_cast<int64_t>(events), "event");
}

std::string Standing(const v1::ModelVersion& model, bool live, bool awaiting_approval) {
  std::vector<std::string> words;
  if (live) words.emplace_back("live");
  if (awaiting_approval) words.emplace_back("awaits approval");
  if (model.has_verdict() && !model.verdict().accepted()) words.emplace_back("refused");
  if (model.pinned()) words.emplace_back("pinned");
  if (model.withdrawn_feedback() > 0) words.emplace_back("learnt withdrawn feedback");
  return absl::StrJoin(words, ", ");
}

void AddAlertRows(const std::string& set, const v1::Verdict::Comparison& both, TableRows& rows) {
  const auto add = [&](const std::string& label, int64_t events, int64_t live, int64_t candidate) {
    if (events == 0) return;
    rows.push_back({set, label, WithCommas(events), WithCommas(live), WithCommas(candidate)});
  };
  const v1::Evaluation& live = both.live();
  const v1::Evaluation& candidate = both.candidate();
  add("normal", live.normal_events(), live.false_alerts(), candidate.false_alerts());
  // Both are of the same events, and so have the same attacks.
  for (int index = 0; index < std::min(live.attacks_size(), candidate.attacks_size()); ++index) {
    const v1::Evaluation::Attack& attack = live.attacks(index);
    add(attack.name(), attack.events(), attack.caught(), candidate.attacks(index).caught());
  }
}

std::string VerdictText(const v1::Verdict& verdict) {
  TableRows rows = {{"", "label", "events", "alerts before", "alerts after"}};
  AddAlertRows(verdict.verified() ? "held-out feedback" : "feedback", verdict.feedback(), rows);
  AddAlertRows("guard set", verdict.guard(), rows);
  return absl::StrCat(FormatTable("<<>>>", rows), "\n", verdict.accepted() ? "Passed" : "Refused",
                      verdict.verified() ? "" : " (unverified: no feedback was held out)", ": ",
                      Printable(verdict.reason()), "\n");
}

std::string JobKind(const v1::JobOptions& options) {
  if (options.from_survey()) return "normal";
  return options.full() ? "full" : "incremental";
}

// Such as "1-40,52".
std::string IdRanges(const IdSet& ids) {
  const stored::IdRuns runs = ids.ToRuns();
  std::string text;
  for (int run = 0; run < runs.firsts_size(); ++run) {
    absl::StrAppend(&text, run == 0 ? "" : ",", runs.firsts(run));
    if (runs.counts(run) > 1) absl::StrAppend(&text, "-", runs.firsts(run) + runs.counts(run) - 1);
  }
  return text;
}

std::string DisagreementsText(
    absl::string_view title,
    const google::protobuf::RepeatedPtrField<v1::ShadowReport::Disagreement>& examples) {
  if (examples.empty()) return "";
  TableRows rows = {{"id", "live", "shadow", "event"}};
  for (const v1::ShadowReport::Disagreement& example : examples) {
    rows.push_back({example.id(),
                    absl::StrCat(Ratio(example.live_score()), " (v", example.live_version(), ")"),
                    Ratio(example.shadow_score()), example.text()});
  }
  return absl::StrCat("\n", title, ", latest first:\n", FormatTable("<<><", rows));
}

}  // namespace

std::string ToText(const v1::Evaluation& evaluation) {
  const TableRows figures = {
      {"precision", Ratio(evaluation.precision())},
      {"recall", Ratio(evaluation.recall())},
      {"F1", Ratio(evaluation.f1())},
      {"PR-AUC", Ratio(evaluation.pr_auc())},
      {"false alerts", absl::StrCat(WithCommas(evaluation.false_alerts()), " in ",
                                    Counted(evaluation.normal_events(), "normal event"), " (",
                                    WithCommas(std::llround(evaluation.false_alerts_per_million())),
                                    " per million)")}};
  TableRows attacks = {{"attack", "events", "caught", "recall"}};
  for (const v1::Evaluation::Attack& attack : evaluation.attacks()) {
    attacks.push_back({attack.name(), WithCommas(attack.events()), WithCommas(attack.caught()),
                       PerCent(attack.recall())});
  }
  return FormatTable("<<", figures) + "\n" + FormatTable("<>>>", attacks);
}

std::string ToText(const v1::GetModelResponse& response) {
  const v1::ModelVersion& model = response.model();
  const v1::Training& training = model.training();
  const v1::Sparsity& sparsity = model.sparsity();
  const std::string standing = Standing(model, response.live(), response.awaiting_approval());
  TableRows facts = {
      {"version", absl::StrCat(model.version(), standing.empty() ? "" : " (" + standing + ")")},
      {"created", When(model.created())},
      {"origin",
       absl::StrCat(InWords(v1::ModelVersion::Origin_Name(model.origin())),
                    model.parent() == 0 ? "" : " from version ", UnlessZero(model.parent()))},
      {"preset", PresetText(training)},
      {"training",
       absl::StrFormat("%s, %s, seed %d, %.1f s", Counted(training.events(), "event"),
                       Counted(training.steps(), "step"), training.seed(), training.seconds())},
      {"fields", InputText(model.input())},
      {"size", Counted(static_cast<int64_t>(model.model_bytes()), "byte")},
      {"memory", absl::StrCat(CountedEvents(model.replay_events()), " to replay, ",
                              WithCommas(model.guard_events()), " in the guard set")},
      {"knows", absl::StrCat(Counted(model.log_kinds(), "kind"), " of log and ",
                             Counted(model.attacks_size(), "attack"),
                             model.supervised() ? "" : ", so it alerts on novelty alone")},
      {"threshold", absl::StrCat(model.threshold())},
      {"sparsity", absl::StrFormat("%s (embedding %s, encoder %s, head %s)",
                                   PerCent(sparsity.overall()), PerCent(sparsity.embedding()),
                                   PerCent(sparsity.encoder()), PerCent(sparsity.head()))}};
  if (model.origin() == v1::ModelVersion::LEARNT) {
    const v1::ChangedChannels& changed = model.changed();
    facts.push_back({"changed rows",
                     absl::StrFormat("%d tuned, %d revived, %d pruned", changed.tuned_rows_size(),
                                     changed.revived_rows_size(), changed.pruned_rows_size())});
  }
  if (model.has_verdict()) return FormatTable("<<", facts) + "\n" + VerdictText(model.verdict());
  return FormatTable("<<", facts) + "\nOn validation data:\n" + ToText(model.validation());
}

std::string ToText(const v1::ListModelsResponse& response) {
  TableRows rows = {
      {"version", "", "created", "origin", "parent", "preset", "sparsity", "validation F1"}};
  for (const v1::ModelVersion& model : response.models()) {
    rows.push_back({absl::StrCat(model.version()),
                    Standing(model, model.version() == response.live_version(),
                             model.version() == response.awaiting_version()),
                    When(model.created()), InWords(v1::ModelVersion::Origin_Name(model.origin())),
                    UnlessZero(model.parent()), PresetText(model.training()),
                    PerCent(model.sparsity().overall()), Ratio(model.validation().f1())});
  }
  return FormatTable("><<<><>>", rows);
}

std::string ToText(const v1::Activation& activation) {
  return absl::StrCat("Version ", activation.version(), " is live.\n");
}

std::string ToText(const v1::ListActivationsResponse& response) {
  TableRows rows = {{"live from", "version", "cause"}};
  for (const v1::Activation& activation : response.activations()) {
    rows.push_back({When(activation.time()), absl::StrCat(activation.version()),
                    InWords(v1::Activation::Cause_Name(activation.cause()))});
  }
  return FormatTable("<><", rows);
}

std::string ToText(const v1::DeleteModelResponse& response) {
  return absl::StrCat("Version ", response.version(), " is deleted.\n");
}

std::string ToText(const v1::SubmitFeedbackResponse& response) {
  return absl::StrCat("Feedback ", IdRanges(IdSet({response.ids().begin(), response.ids().end()})),
                      " is stored.\n");
}

std::string ToText(const v1::ListFeedbackResponse& response) {
  TableRows rows = {{"id", "state", "label", "created", "event"}};
  for (const v1::Feedback& feedback : response.feedback()) {
    rows.push_back({absl::StrCat(feedback.id()),
                    InWords(v1::Feedback::State_Name(feedback.state())), feedback.label(),
                    When(feedback.created()), Excerpt(RecordOf(feedback.fields()))});
  }
  const v1::FeedbackCounts& counts = response.counts();
  return absl::StrCat(FormatTable("><<<<", rows),
                      absl::StrFormat("\n%d pending, %d learnt, %d set aside.", counts.pending(),
                                      counts.learnt(), counts.set_aside()),
                      response.next() == 0 ? "" : " For more, add --after ",
                      UnlessZero(response.next()), "\n");
}

std::string ToText(const v1::WithdrawFeedbackResponse& response) {
  std::string text = absl::StrCat("Withdrew ", CountedEvents(response.withdrawn()), ". ");
  if (response.versions().empty()) return text + "No stored version learnt from it.\n";
  absl::StrAppend(&text, "Versions that learnt from it: ", absl::StrJoin(response.versions(), ", "),
                  ".\n");
  if (!absl::c_linear_search(response.versions(), response.live_version())) return text;
  return text +
         "That includes the live one. To unlearn it, use `sparsecore models rollback` or "
         "`sparsecore jobs start --full`.\n";
}

std::string ToText(const v1::Job& job) {
  return absl::StrCat(job.has_verdict() ? VerdictText(job.verdict()) : "", "Job ", job.id(), ": ",
                      InWords(v1::Job::State_Name(job.state())),
                      job.version() == 0
                          ? ""
                          : absl::StrFormat(" (version %d, %.1f s)", job.version(), job.seconds()),
                      ".\n");
}

std::string ToText(const v1::ListJobsResponse& response) {
  TableRows rows = {{"job", "created", "kind", "feedback", "seconds", "state", ""}};
  for (const v1::Job& job : response.jobs()) {
    rows.push_back({absl::StrCat(job.id()), When(job.created()), JobKind(job.options()),
                    absl::StrCat(job.feedback_events()), absl::StrFormat("%.1f", job.seconds()),
                    InWords(v1::Job::State_Name(job.state())), job.message()});
  }
  return FormatTable("><<>><<", rows);
}

std::string ToText(const v1::ListAlertsResponse& response) {
  if (response.alerts().empty()) return "No alerts.\n";
  TableRows rows = {{"id", "scored", "score", "version", "why, and the event"}};
  for (const v1::ListAlertsResponse::Alert& alert : response.alerts()) {
    rows.push_back({alert.id(), When(alert.time()), Ratio(alert.score()),
                    absl::StrCat(alert.model_version()), ExplanationText(alert.result())});
    rows.push_back({"", "", "", "", Excerpt(RecordOf(alert.fields()))});
  }
  return FormatTable("<<>><", rows);
}

std::string ToText(const v1::ShadowReport& report) {
  if (report.version() == 0) return "No trial yet; `sparsecore shadow start VERSION` begins one.\n";
  const auto count = [](uint64_t events) { return WithCommas(static_cast<int64_t>(events)); };
  const TableRows counts = {{"both alert", count(report.both_alert())},
                            {"both quiet", count(report.both_quiet())},
                            {"only the live version alerts", count(report.only_live_alerts())},
                            {"only the shadow alerts", count(report.only_shadow_alerts())},
                            {"skipped", count(report.skipped())},
                            {"failed", count(report.failed())}};
  return absl::StrCat("Version ", report.version(), report.running() ? " is" : " was",
                      " shadowing ", 100 * report.sample(), "% of events, from ",
                      When(report.started()), ".\n", FormatTable("<>", counts),
                      DisagreementsText("Only the live version", report.only_live_examples()),
                      DisagreementsText("Only the shadow", report.only_shadow_examples()));
}

}  // namespace sparsecore
