#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands/commands.h"
#include "cli/eval/file_evaluation.h"
#include "cli/eval/html_report.h"
#include "cli/flags/common_flags.h"
#include "cli/output/evaluation_output.h"
#include "cli/output/format.h"
#include "cli/output/json.h"
#include "cli/output/notes.h"
#include "cli/output/report.h"
#include "engine/base/status.h"
#include "engine/events/survey/surveyed_file.h"
#include "engine/events/values/text.h"
#include "server/base/private_files.h"
#include "server/models/model_registry.h"
#include "server/models/version_info.h"
#include "trainer/data/selection.h"

namespace sparsecore {
namespace {

struct EvalFlags {
  InputFile input;
  FileSurveyOptions labels;
  RegistryOptions registry = {.mode = Database::Mode::kReadOnly};
  bool evasion = false;
  bool by_source = false;
  std::string report;
  bool json = false;
};

std::string EvalJson(uint32_t version, const FileEvaluation& evaluation, bool by_source) {
  const auto known = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const OperatorView& view = evaluation.view;
  Json json = {{"model_version", version},
               {"threshold", AsScoreJson(evaluation.thresholds.score)},
               {"novelty_threshold", AsScoreJson(evaluation.thresholds.novelty)},
               {"recall_at_100_per_million", RecallAt(evaluation.curve, 100)},
               {"recall_at_1000_per_million", RecallAt(evaluation.curve, 1000)},
               {"precision_at_plant_rate", evaluation.PrecisionAtAPlant()},
               {"episodes", view.episodes},
               {"episodes_caught", view.episodes_caught},
               {"median_seconds_to_detect", known(view.median_seconds_to_detect())},
               {"longest_seconds_to_detect", known(view.longest_seconds_to_detect())},
               {"findings", view.findings},
               {"false_findings", view.false_findings},
               {"false_findings_per_day", known(view.false_findings_per_day())},
               {"budget_findings_per_day", known(evaluation.findings_budget)}};
  if (by_source) {
    json["by_source"] = {{"sources", view.sources.all},
                         {"attacked", view.sources.attacked},
                         {"caught", view.sources.caught},
                         {"falsely_accused", view.sources.falsely_accused},
                         {"f1", view.sources.f1()}};
  }
  json.update(EvaluationJson(ToProto(evaluation.figures)));
  if (const std::optional<Evasion>& evasion = evaluation.evasion) {
    json["evasion"] = {{"attacks_tried", evasion->hidden_by_padding.events},
                       {"hidden_by_padding", evasion->hidden_by_padding.share()},
                       {"hidden_by_nudging", evasion->hidden_by_nudging.share()},
                       {"normal_events_tried", evasion->raised_by_padding.events},
                       {"raised_by_padding", evasion->raised_by_padding.share()}};
  }
  return Dump(json) + "\n";
}

std::string EvalText(uint32_t version, const FileEvaluation& evaluation, bool by_source) {
  TableRows rows = {
      {"recall at 100 false alerts per million", PerCent(RecallAt(evaluation.curve, 100))},
      {"recall at 1,000", PerCent(RecallAt(evaluation.curve, 1000))},
      {"precision at 0.18% attacks", PerCent(evaluation.PrecisionAtAPlant())}};
  std::ranges::move(OperatorRows(evaluation, by_source), std::back_inserter(rows));
  if (const std::optional<Evasion>& evasion = evaluation.evasion) {
    rows.push_back({"attacks hidden by padding", PerCent(evasion->hidden_by_padding.share())});
    rows.push_back({"attacks hidden by nudging", PerCent(evasion->hidden_by_nudging.share())});
    rows.push_back(
        {"normal events raised by padding", PerCent(evasion->raised_by_padding.share())});
  }
  return absl::StrFormat("Version %d, alerting from a score of %g or a novelty of %g:\n%s\n%s",
                         version, evaluation.thresholds.score, evaluation.thresholds.novelty,
                         ToText(ToProto(evaluation.figures)), FormatTable("<>", rows));
}

absl::Status RunEval(const EvalFlags& flags) {
  if (std::error_code error; std::filesystem::equivalent(flags.report, flags.input.path, error)) {
    return absl::InvalidArgumentError("the report would overwrite the events; give another path");
  }
  SC_ASSIGN_OR_RETURN(const auto store, StoreAndRegistry::Open(flags.registry));
  SC_RETURN_IF_ERROR(store.registry->LoadLive());
  NoteBackend(flags.registry.backend, store.registry->backend());
  const std::shared_ptr<const LoadedVersion> live = store.registry->live().Pin();
  const Model& model = live->model();
  SC_ASSIGN_OR_RETURN(auto reader, flags.input.Open(model.parser));
  SurveyedFile file(flags.input.path, std::move(reader), model.parser, flags.labels);
  SC_RETURN_IF_ERROR(file.CheckColumns());
  NoteLabelColumn(file);

  SC_ASSIGN_OR_RETURN(FileEvaluation evaluation,
                      EvaluateFile(flags.input.path, file, *live->loaded, live->thresholds));
  evaluation.findings_budget = FindingsPerDay(model, live->budget);
  NoteFormats(evaluation.formats);
  if (!evaluation.sample.empty()) NoteIfTimeIsInDays(evaluation.sample[0].record, model.parser);
  NoteUnlabelled(evaluation.unlabelled);
  NoteSkippedRows(evaluation.bad, evaluation.first_errors);
  if (evaluation.outcomes.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(flags.input.path, " has no labelled events: none has a value for ",
                     QuoteForError(file.choice().field),
                     "; add that column, name another with --label-field, or use `sparsecore "
                     "score`, which needs none"));
  }
  if (evaluation.figures.normal_events == 0) {
    Note("warning: no event is labelled normal, so only the recall means anything");
  }
  if (flags.evasion) {
    ThreadPool pool(0);
    evaluation.evasion =
        MeasureEvasion(model, live->thresholds, SelectAll(evaluation.sample), /*seed=*/1, pool);
  }

  const uint32_t version = live->info.version();
  if (!flags.report.empty()) {
    SC_RETURN_IF_ERROR(WritePrivateFile(
        flags.report, HtmlReport(flags.input.path, version, evaluation, flags.by_source),
        IfExists::kReplace));
  }
  return Print((WantsJson(flags.json) ? EvalJson : EvalText)(version, evaluation, flags.by_source));
}

}  // namespace

void AddEvalCommand(Command program) {
  Command command = program.Add("eval", "Measure the live model on labelled events",
                                "sparsecore eval march.csv --store models --report march.html");
  EvalFlags& flags = command.Runs(RunEval);
  AddInputFileFlags(command, flags.input);
  AddLabelFlags(command, flags.labels);
  AddStoreFlag(command, flags.registry.store);
  AddBackendFlags(command, flags.registry.backend, flags.registry.cards);
  command.Switch("--by-source", flags.by_source,
                 "Also judge each source as a whole, such as a session");
  command.Switch("--evasion", flags.evasion, "Try to hide caught attacks by padding and nudging");
  command.Path("--report", flags.report, "Also write a page with charts and mistakes", "FILE.html");
  AddJsonFlag(command, flags.json);
}

}  // namespace sparsecore
