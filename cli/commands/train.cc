#include "trainer/train.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "cli/commands/commands.h"
#include "cli/flags/common_flags.h"
#include "cli/output/console.h"
#include "cli/output/format.h"
#include "cli/output/notes.h"
#include "cli/output/report.h"
#include "engine/base/status.h"
#include "engine/detect/behaviour/judgement.h"
#include "engine/events/survey/label_choice.h"
#include "engine/model/model_codec.h"
#include "engine/open_backend.h"
#include "server/models/version_info.h"
#include "server/store/feedback_store.h"
#include "server/store/model_store.h"
#include "trainer/data/dataset.h"
#include "trainer/data/label_leaks.h"

namespace sparsecore {
namespace {

struct TrainFlags {
  std::vector<std::string> files;
  std::string store;
  DatasetOptions dataset;
  TrainOptions training;
  std::string backend = "cpu";
  bool json = false;
};

void NoteDataset(const Dataset& dataset) {
  Note(absl::StrCat("read ", Counted(std::ssize(dataset.examples), "event")));
  NoteFormats(dataset.formats);
  NoteRoles(dataset.roles);
  NoteWarnings(dataset.warnings);
  if (!dataset.no_labels.ok() && !dataset.parser.label_field.empty()) {
    Note(absl::StrCat("found no labels. If you meant to give some: ", dataset.no_labels.message()));
  }
  if (dataset.unlabelled_kept) {
    Note(
        "no attack is labelled, so all events count as normal, and the model will alert on "
        "novelty and odd behaviour");
  } else {
    NoteUnlabelled(dataset.unlabelled);
  }
  if (dataset.thinned > 0) {
    Note(absl::StrCat("left out ", Counted(dataset.thinned, "event"),
                      " of the commonest labels, to bound memory"));
  }
  NoteSkippedRows(dataset.bad, dataset.first_errors);
}

void NoteLabelLeaks(const std::vector<std::string>& leaks) {
  constexpr size_t kShown = 5;
  for (size_t i = 0; i < std::min(leaks.size(), kShown); ++i) {
    Note(absl::StrCat("warning: the field '", leaks[i],
                      "' alone gives the label away; if live events won't have it, leave it out "
                      "with --ignore-field"));
  }
  if (leaks.size() > kShown) {
    Note(absl::StrCat("warning: so it is with ",
                      Counted(std::ssize(leaks) - int64_t{kShown}, "more field")));
  }
}

void NoteFalseAlerts(const Evaluation& validation, std::optional<double> events_per_day) {
  if (validation.normal_events == 0) return;
  // If none was seen, the true rate is very likely under three in that many events.
  const bool none = validation.false_alerts == 0;
  const double share = std::min(1.0, static_cast<double>(none ? 3 : validation.false_alerts) /
                                         static_cast<double>(validation.normal_events));
  const double events = events_per_day.value_or(1e6);
  Note(absl::StrCat("expect ", none ? "at most " : "about ",
                    Counted(static_cast<int64_t>(std::ceil(share * events)), "false alert"),
                    " a day ", events_per_day ? "at these files' rate of " : "for each ",
                    Counted(std::max<int64_t>(std::llround(events), 1), "event"),
                    " a day: ", WithCommas(validation.false_alerts), " of the ",
                    WithCommas(validation.normal_events),
                    " normal events held out alerted. `sparsecore budget set` changes this"));
}

void NoteBehaviour(const Model& model, const AlertBudget& budget) {
  const std::optional<double> findings = FindingsPerDay(model, budget);
  if (!findings) return;
  Note(absl::StrFormat(
      "learnt how entities behave from %s of events, and aims at %.2g false findings a day from "
      "that%s",
      Lasting(86'400.0 * model.profile.days), *findings,
      CanShowFindingsPerDay(model, *findings) ? ""
                                              : "; that is too short to show it, so expect more"));
}

absl::StatusOr<Trained> TrainOnFiles(const TrainFlags& flags, const TrainOptions& options,
                                     bool expects_labels) {
  SC_ASSIGN_OR_RETURN(const Dataset dataset, LoadDataset(flags.files, flags.dataset));
  if (expects_labels) SC_RETURN_IF_ERROR(dataset.no_labels);
  NoteDataset(dataset);
  if (!dataset.examples.empty()) {
    NoteIfTimeIsInDays(dataset.examples.front().record, dataset.parser);
  }
  NoteLabelLeaks(FindLabelLeaks(dataset.examples, dataset.parser));
  absl::StatusOr<Trained> trained = [&] {
    ProgressBar bar;
    return Train(dataset.examples, dataset.parser, options, [&bar](const Progress& progress) {
      bar.Show(progress);
      return true;
    });
  }();
  SC_RETURN_IF_ERROR(trained.status());
  NoteBehaviour(trained->model, options.budget);
  if (trained->model.has_classifier() || !FindingsPerDay(trained->model, options.budget)) {
    NoteFalseAlerts(trained->validation, dataset.events_per_day);
  }
  return trained;
}

bool KnowsAttacks(Database& database) {
  const ModelStore store(database);
  const absl::StatusOr<v1::Activation> live = store.Live();
  return live.ok() && store.GetVersion(live->version()).value_or(v1::ModelVersion()).supervised();
}

Offload OffloadTo(const Backend& backend) {
  if (backend.devices() != nullptr) Note("training on " + backend.Describe());
  return {
      backend.devices(), [](const absl::Status& why) {
        Note(absl::StrCat("warning: training goes on with the CPU, not a card: ", why.message()));
      }};
}

absl::Status RunTrain(const TrainFlags& flags) {
  SC_ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, OpenBackend(flags.backend));
  // Trouble with the store should show before the training, not after it. A new store is let go
  // again, so that an interrupted training leaves nothing behind.
  SC_ASSIGN_OR_RETURN(auto database, Database::Open(flags.store, Database::Mode::kCreate));
  SC_RETURN_IF_ERROR(database->Resume());
  SC_ASSIGN_OR_RETURN(v1::Budget budget, ModelStore(*database).GetBudget());
  // A mistyped name must not replace a model that knows attacks with one that knows none.
  const ParserSettings& parser = flags.dataset.parser;
  const bool names_label =
      LabelSearchFor(parser) == LabelSearch::kNone && !parser.label_field.empty();
  const bool expects_labels = names_label || KnowsAttacks(*database);
  if (database->is_new()) database.reset();
  budget.MergeFrom(ToProto(flags.training.budget));
  SC_RETURN_IF_ERROR(CheckBudget(budget));
  TrainOptions options = flags.training;
  options.budget = FromProto(budget);
  options.offload = OffloadTo(*backend);

  const absl::Time started = absl::Now();
  SC_ASSIGN_OR_RETURN(Trained trained, TrainOnFiles(flags, options, expects_labels));
  NoteWarnings(trained.warnings);

  if (database == nullptr) {
    SC_ASSIGN_OR_RETURN(database, Database::Open(flags.store, Database::Mode::kCreate));
  }
  const absl::Time now = absl::Now();
  v1::ModelVersion info = DescribeTraining(trained, flags.training, now - started);
  ModelStore store(*database);
  v1::GetModelResponse stored;
  SC_ASSIGN_OR_RETURN(*stored.mutable_model(),
                      store.AddTrained(std::move(info), EncodeModel(trained.model),
                                       std::move(trained.memory), now, budget));
  stored.set_live(true);
  if (const auto deleted = store.DeleteExpired(); !deleted.ok()) {
    Note(absl::StrCat("warning: can't delete old versions: ", deleted.status().message()));
  }
  if (const auto feedback = FeedbackStore(*database).States();
      feedback.ok() && !feedback->pending.empty()) {
    Note(absl::StrCat("this version has not seen ", Counted(std::ssize(feedback->pending), "event"),
                      " of pending feedback; `sparsecore jobs start` learns it"));
  }
  return Report(stored, flags.json);
}

template <typename Enum>
std::pair<std::string, Enum> Named(Enum value) {
  return {std::string(Name(value)), value};
}

}  // namespace

void AddTrainCommand(Command program) {
  Command command =
      program.Add("train", "Train a model on events, with labels or without, and make it live",
                  "sparsecore train january.csv february.csv.gz --store models");
  TrainFlags& flags = command.Runs(RunTrain);
  command.List("FILE", "", flags.files,
               "CSV, JSON, XML or raw lines, plain or compressed; - for stdin");
  command.Require("FILE");
  AddStoreFlag(command, flags.store);

  TrainOptions& training = flags.training;
  command.Choice("--preset", training.preset, {Named(Preset::kCompact), Named(Preset::kLarge)},
                 "The model's size");
  command.Switch("--dense", training.dense, "Prune nothing, for comparison");
  command.Switch("--structured", training.structured,
                 "Prune whole heads and channels, which saves work on an NPU too");
  command.Exclude("--structured", "--dense");
  command.Choice("--schedule", training.schedule,
                 {Named(Schedule::kCubic), Named(Schedule::kLinear)}, "How sparsity rises");
  command.Number("--seed", training.seed, uint64_t{0}, std::numeric_limits<uint64_t>::max(),
                 "The same seed gives the same model, on the CPU");
  command.Choice<std::string>("--backend", flags.backend, {{"cpu", "cpu"}, {"ascend", "ascend"}},
                              "What trains the network");
  command.Number("--threads", training.threads, 1, 1024, "Default: every core");
  command.Number("--steps", training.steps, int64_t{1}, int64_t{1'000'000'000},
                 "Default: chosen from the amount of data");
  command.Number("--false-alerts-per-million", training.budget.total, 0.0, 1e6,
                 "Set the store's budget, as `budget set` does");
  command.Choice("--defence", training.defence,
                 {Named(Defence::kNone), Named(Defence::kNoise), Named(Defence::kPadding),
                  Named(Defence::kSmoothing)},
                 "Against evasion; each includes those before it");
  AddFormatFlag(command, flags.dataset.format);
  AddEncodingFlag(command, flags.dataset.encoding);
  AddParserFlags(command, flags.dataset.parser);
  AddJsonFlag(command, flags.json);
}

}  // namespace sparsecore
