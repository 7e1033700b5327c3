#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "cli/clients/score_client.h"
#include "cli/commands/commands.h"
#include "cli/eval/print_findings.h"
#include "cli/flags/common_flags.h"
#include "cli/output/notes.h"
#include "cli/output/report.h"
#include "cli/output/score_output.h"
#include "engine/base/status.h"
#include "server/base/text.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {
namespace {

struct ScoreFlags {
  InputFile input;
  StoreOrServer target;
  std::string backend = "cpu";
  CardSettings cards;
  int batch = 256;
  bool alerts_only = false;
  bool findings = false;
  bool ids = false;
  bool explain = false;
  bool shared_history = false;
  bool json = false;
};

// Reads a batch, has it scored and prints it, until the file ends.
class FileScoring {
 public:
  FileScoring(const ScoreFlags& flags, RecordReader& reader, ScoreClient& client)
      : flags_(flags), reader_(reader), client_(client), rows_(flags.batch) {}

  absl::Status Run() {
    if (!json_) SC_RETURN_IF_ERROR(out_.AddLine(ScoreHeading()));
    for (bool first = true;; first = false) {
      const absl::StatusOr<bool> more = ReadBatch();
      if (first) NoteIfTimeIsInDays(rows_.front().record, client_.settings());
      // What was read before an error is still scored.
      SC_RETURN_IF_ERROR(ScoreBatch());
      SC_RETURN_IF_ERROR(PrintBatch());
      if (!more.ok() || !*more) return more.status();
    }
  }

  const ScoreSummary& summary() const { return summary_; }

 private:
  // Stops early rather than hold events back while a pipe's writer is silent.
  absl::StatusOr<bool> ReadBatch() {
    constexpr size_t kMaxBytes = size_t{1} << 20;  // One more event still fits in a request.
    constexpr size_t kWireBytesPerField = 16;
    size_t bytes = 0;
    size_ = 0;
    do {
      Row& row = rows_[size_];
      SC_ASSIGN_OR_RETURN(const bool found, reader_.Next(row));
      if (!found) return false;
      order_.Add(row, client_.settings());
      bytes += row.record.byte_size() + kWireBytesPerField * row.record.size();
    } while (++size_ < rows_.size() && bytes < kMaxBytes && !reader_.MayBlock());
    return true;
  }

  absl::Status ScoreBatch() {
    records_.clear();
    for (const Row& row : std::span(rows_).first(size_)) {
      if (row.status.ok()) records_.push_back(&row.record);
    }
    if (records_.empty()) return absl::OkStatus();
    const absl::Time sent = absl::Now();
    SC_RETURN_IF_ERROR(client_.Score(records_, flags_.explain, response_));
    if (flags_.target.server) summary_.CountRoundTrip(absl::Now() - sent);
    // They differ from run to run, and the rest of the output does not.
    if (!flags_.ids) {
      for (v1::ScoreResult& result : *response_.mutable_results()) result.clear_id();
    }
    return absl::OkStatus();
  }

  absl::Status PrintBatch() {
    constexpr size_t kMaxKeptBytes = size_t{16} << 10;
    int next = 0;
    v1::ScoreResult unread;
    for (Row& row : std::span(rows_).first(size_)) {
      if (!row.status.ok()) unread.set_error(ValidUtf8(row.status.message()));
      const v1::ScoreResult& result = row.status.ok() ? response_.results(next++) : unread;
      summary_.Count(result);
      if (!flags_.alerts_only || result.alert() || !result.has_score()) {
        SC_RETURN_IF_ERROR(out_.AddLine(json_ ? ScoreJson(row.line, result)
                                              : ScoreText(row.line, row.record, result)));
      }
      // Rows keep their buffers, and in time each would keep a huge one.
      if (row.record.byte_size() > kMaxKeptBytes) std::exchange(row.record, {});
    }
    return out_.Flush();
  }

  const ScoreFlags& flags_;
  const bool json_ = WantsJson(flags_.json);
  RecordReader& reader_;
  ScoreClient& client_;
  std::vector<Row> rows_;  // The first size_ are the batch.
  size_t size_ = 0;
  std::vector<const Record*> records_;  // Of the rows that could be read.
  v1::ScoreResponse response_;
  OrderNote order_;
  PrintBuffer out_;
  ScoreSummary summary_;
};

uint64_t FreshHistoryScope() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(1)(entropy);
}

absl::Status Conclude(const ScoreFlags& flags, const ScoreSummary& summary, absl::Time started) {
  NoteFormats(summary.formats());
  Note(summary.ToString(absl::Now() - started));
  if (!summary.all_failed()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("no event of ", flags.input.path, " could be scored; the output says why"));
}

absl::Status RunScoreFindings(const ScoreFlags& flags) {
  SC_ASSIGN_OR_RETURN(const auto store, StoreAndRegistry::Open({.store = flags.target.store,
                                                                .mode = Database::Mode::kReadOnly,
                                                                .backend = flags.backend,
                                                                .cards = flags.cards}));
  SC_RETURN_IF_ERROR(store.registry->LoadLive());
  NoteBackend(flags.backend, store.registry->backend());
  const std::shared_ptr<const LoadedVersion> live = store.registry->live().Pin();
  SC_ASSIGN_OR_RETURN(const auto reader, flags.input.Open(live->model().parser));
  const absl::Time started = absl::Now();
  ScoreSummary summary;
  SC_RETURN_IF_ERROR(PrintFindings(*reader, *live, flags.json, summary));
  return Conclude(flags, summary, started);
}

absl::Status RunScore(const ScoreFlags& flags) {
  if (flags.findings) return RunScoreFindings(flags);
  SC_ASSIGN_OR_RETURN(const auto client,
                      flags.target.server
                          ? ScoreClient::ForServer(*flags.target.server,
                                                   flags.shared_history ? 0 : FreshHistoryScope(),
                                                   flags.target.channel)
                          : ScoreClient::ForStore(flags.target.store, flags.backend, flags.cards));
  SC_ASSIGN_OR_RETURN(const auto reader, flags.input.Open(client->settings()));
  const absl::Time started = absl::Now();
  FileScoring scoring(flags, *reader, *client);
  SC_RETURN_IF_ERROR(scoring.Run());
  return Conclude(flags, scoring.summary(), started);
}

}  // namespace

void AddScoreCommand(Command program) {
  Command command =
      program.Add("score", "Score events, with a store's live model or on a server",
                  "tail -F plant.log | sparsecore score - --server 127.0.0.1:50051 --alerts-only");
  ScoreFlags& flags = command.Runs(RunScore);
  AddInputFileFlags(command, flags.input);
  AddTargetFlags(command, flags.target);
  AddBackendFlags(command, flags.backend, flags.cards);
  command.Number("--batch", flags.batch, 1, kMaxRequestEvents, "The most events in one call");
  command.Switch("--alerts-only", flags.alerts_only, "Print only alerts and errors");
  command.Switch("--findings", flags.findings,
                 "Print findings, one for each burst, and not events");
  command.Switch("--explain", flags.explain, "Give reasons for every event, not only for alerts");
  command.Switch("--ids", flags.ids, "Print the id by which feedback can name each event");
  command.Switch("--shared-history", flags.shared_history,
                 "Join the server's live history, not a fresh one");
  AddJsonFlag(command, flags.json);
  command.Exclude("--shared-history", "--store");
  command.Exclude("--ids", "--store");
  for (const char* other : {"--server", "--alerts-only", "--explain"}) {
    command.Exclude("--findings", other);
  }
  for (const char* flag : {"--backend", "--card-batch", "--capture-graphs"}) {
    command.Exclude(flag, "--server");
  }
}

}  // namespace sparsecore
