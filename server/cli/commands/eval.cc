#include <optional>
#include <set>

#include "absl/strings/str_format.h"
#include "engine/base/status.h"
#include "engine/scorer.h"
#include "server/cli/commands/commands.h"
#include "server/cli/common_flags.h"
#include "server/cli/output/report.h"
#include "server/models/model_registry.h"
#include "server/models/version_info.h"
#include "trainer/evaluation/evaluation.h"

namespace sparsecore {
namespace {

struct EvalFlags {
  InputFile input;
  RegistryOptions registry = {.mode = Database::Mode::kReadOnly};
  bool json = false;
};

// Scores a file, and keeps only each labelled event's score and label.
class FileEvaluation {
 public:
  FileEvaluation(const std::string& path, const LoadedModel& model) : path_(path), model_(model) {}

  absl::Status Read(RecordReader& reader) {
    constexpr size_t kBatchEvents = 256;
    scorer_.Start(model_);
    for (Row row;;) {
      SC_ASSIGN_OR_RETURN(const bool found, reader.Next(row));
      if (!found) return ScoreBatch();
      Add(row);
      if (labels_.size() == kBatchEvents) SC_RETURN_IF_ERROR(ScoreBatch());
    }
  }

  void NoteSkipped() const {
    if (unlabelled_ > 0) {
      Note(absl::StrCat("used ", Counted(unlabelled_, "unlabelled event"), " as history only"));
    }
    if (bad_ > 0) {
      Note(absl::StrCat("warning: skipped ", Counted(bad_, "row"), " that could not be read"));
    }
  }

  const std::vector<Outcome>& outcomes() const { return outcomes_; }

 private:
  void Add(const Row& row) {
    constexpr int64_t kErrorsShown = 5;
    const absl::Status status = row.status.ok() ? scorer_.Add(row.record, history_) : row.status;
    if (!status.ok()) {
      if (++bad_ > kErrorsShown) return;
      return Note(absl::StrCat("warning: ", path_, ":", row.line, ": ", status.message()));
    }
    const std::optional<std::string>& attack = scorer_.event().attack;
    labels_.push_back(attack ? &*names_.insert(*attack).first : nullptr);
    unlabelled_ += attack ? 0 : 1;
  }

  absl::Status ScoreBatch() {
    if (labels_.empty()) return absl::OkStatus();
    SC_ASSIGN_OR_RETURN(const std::span<const float> scores, scorer_.Finish());
    for (size_t index = 0; index < labels_.size(); ++index) {
      if (labels_[index] != nullptr) outcomes_.push_back({scores[index], *labels_[index]});
    }
    labels_.clear();
    scorer_.Start(model_);
    return absl::OkStatus();
  }

  const std::string& path_;
  const LoadedModel& model_;
  History history_;
  Scorer scorer_;
  std::set<std::string> names_;             // What labels_ and outcomes_ point to.
  std::vector<const std::string*> labels_;  // Of the batch; null if unknown.
  std::vector<Outcome> outcomes_;
  int64_t unlabelled_ = 0;
  int64_t bad_ = 0;
};

absl::Status RunEval(const EvalFlags& flags) {
  SC_ASSIGN_OR_RETURN(const auto registry, ModelRegistry::Open(flags.registry));
  SC_RETURN_IF_ERROR(registry->LoadLive());
  const std::shared_ptr<const LoadedVersion> version = registry->live().Pin();
  const Model& model = version->model();
  SC_ASSIGN_OR_RETURN(const auto reader,
                      RecordReader::Open(flags.input.path, model.parser, flags.input.format));

  FileEvaluation file(flags.input.path, *version->loaded);
  SC_RETURN_IF_ERROR(file.Read(*reader));
  file.NoteSkipped();
  if (file.outcomes().empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        flags.input.path, " has no labelled events: the model looks for a label in the field '",
        model.parser.label_field,
        "'; add that column, or use `sparsecore score`, which needs none"));
  }

  const v1::Evaluation evaluation = ToProto(Evaluate(file.outcomes(), model.threshold));
  if (WantsJson(flags.json)) return Print(EvaluationJson(version->info, evaluation) + "\n");
  return Print(absl::StrFormat("Version %d, at its threshold of %g:\n%s", version->info.version(),
                               model.threshold, ToText(evaluation)));
}

}  // namespace

void AddEvalCommand(Command program) {
  Command command = program.Add("eval", "Measure the live model on labelled events",
                                "sparsecore eval march.csv --store models");
  EvalFlags& flags = command.Runs(RunEval);
  AddInputFileFlags(command, flags.input);
  AddStoreFlag(command, flags.registry.store);
  AddBackendFlag(command, flags.registry.backend);
  AddJsonFlag(command, flags.json);
}

}  // namespace sparsecore
