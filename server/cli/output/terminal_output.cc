#include "server/cli/output/terminal_output.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "server/cli/output/console.h"
#include "server/cli/output/table.h"
#include "server/text/text.h"

namespace sparsecore {
namespace {

std::string Percent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }
std::string Ratio(double ratio) { return absl::StrFormat("%.4f", ratio); }

std::string When(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

std::string PresetText(const v1::Training& training) {
  return training.preset() + (training.dense() ? ", dense" : "");
}

std::string InputText(const v1::InputSettings& input) {
  return absl::StrCat("label=", input.label_field(), " time=", input.time_field(),
                      " source=", input.source_field(), " message=", input.message_field(),
                      input.ignored_fields().empty() ? "" : " ignored=",
                      absl::StrJoin(input.ignored_fields(), ","));
}

}  // namespace

std::string ScoreHeading() { return "    line   score         event"; }

std::string ScoreText(int64_t line, const Record& record, const v1::ScoreResult& result) {
  if (!result.has_score()) {
    return absl::StrFormat("%8d          error  %s", line, Printable(result.error()));
  }
  return absl::StrFormat("%8d  %.4f  %-5s  %s%s", line, result.score(),
                         result.alert() ? "ALERT" : "",
                         result.id().empty() ? "" : Printable(result.id()) + "  ", Excerpt(record));
}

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
                       Percent(attack.recall())});
  }
  return FormatTable("<<", figures) + "\n" + FormatTable("<>>>", attacks);
}

std::string ToText(const v1::GetModelResponse& response) {
  const v1::ModelVersion& model = response.model();
  const v1::Training& training = model.training();
  const v1::Sparsity& sparsity = model.sparsity();
  const TableRows facts = {
      {"version", absl::StrCat(model.version(), response.live() ? " (live)" : "")},
      {"created", When(model.created())},
      {"preset", PresetText(training)},
      {"training",
       absl::StrFormat("%s, %s, seed %d, %.1f s", Counted(training.events(), "event"),
                       Counted(training.steps(), "step"), training.seed(), training.seconds())},
      {"fields", InputText(model.input())},
      {"size", Counted(static_cast<int64_t>(model.model_bytes()), "byte")},
      {"threshold", absl::StrCat(model.threshold())},
      {"sparsity", absl::StrFormat("%s (embedding %s, encoder %s, head %s)",
                                   Percent(sparsity.overall()), Percent(sparsity.embedding()),
                                   Percent(sparsity.encoder()), Percent(sparsity.head()))}};
  return FormatTable("<<", facts) + "\nOn validation data:\n" + ToText(model.validation());
}

std::string ToText(const v1::ListModelsResponse& response) {
  TableRows rows = {{"version", "", "created", "preset", "sparsity", "validation F1"}};
  for (const v1::ModelVersion& model : response.models()) {
    rows.push_back({absl::StrCat(model.version()),
                    model.version() == response.live_version() ? "live" : "", When(model.created()),
                    PresetText(model.training()), Percent(model.sparsity().overall()),
                    Ratio(model.validation().f1())});
  }
  return FormatTable("><<<>>", rows);
}

std::string ToText(const v1::Activation& activation) {
  return absl::StrCat("Version ", activation.version(), " is live.\n");
}

std::string ToText(const v1::ListActivationsResponse& response) {
  TableRows rows = {{"live from", "version", "cause"}};
  for (const v1::Activation& activation : response.activations()) {
    const std::string cause = absl::AsciiStrToLower(v1::Activation::Cause_Name(activation.cause()));
    rows.push_back({When(activation.time()), absl::StrCat(activation.version()),
                    absl::StrReplaceAll(cause, {{"_", " "}})});
  }
  return FormatTable("<><", rows);
}

}  // namespace sparsecore
