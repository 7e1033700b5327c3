#include <malloc.h>

#include <csignal>
#include <set>
#include <string>

#include "cli/commands/commands.h"
#include "cli/flags/command.h"
#include "cli/output/console.h"
#include "engine/backend/backend.h"
#include "engine/events/files/record_reader.h"
#include "engine/open_backend.h"
#include "spdlog/spdlog.h"

namespace {

// Left to itself, the C library raises these limits to the largest block that it has seen freed.
// Each thread that has ever loaded a model then keeps the room for one, and so does a training for
// each matrix that it has reshaped.
void GiveLargeBlocksBack() {
  mallopt(M_MMAP_THRESHOLD, 256 << 10);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  mallopt(M_TRIM_THRESHOLD, 1 << 20);    // NOLINT(concurrency-mt-unsafe): no thread runs yet.
}

}  // namespace

int main(int argc, char** argv) {
  // As errors from write(), these can be explained. As signals they would just end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  GiveLargeBlocksBack();
  spdlog::set_level(spdlog::level::off);  // Only `serve` keeps a log.
  sparsecore::SetFileWarningHandler([](const std::string& warning) {
    static auto& given = *new std::set<std::string>();  // A command may read a file twice.
    if (given.insert(warning).second) sparsecore::Note("warning: " + warning);
  });

  const int code = sparsecore::Command::Main(argc, argv, [](sparsecore::Command program) {
    AddDemoCommand(program);
    AddTrainCommand(program);
    AddScoreCommand(program);
    AddEvalCommand(program);
    AddParseCommand(program);
    AddServeCommand(program);
    AddAlertsCommand(program);
    AddFindingsCommand(program);
    AddMuteCommand(program);
    AddBudgetCommand(program);
    AddNormalCommand(program);
    AddLearnCommand(program);
    AddFeedbackCommand(program);
    AddJobsCommand(program);
    AddModelsCommand(program);
    AddShadowCommand(program);
    AddBackupCommand(program);
    AddSimulateCommand(program);
    AddSelfTestCommand(program);
  });
  sparsecore::ShutDownBackends();
  return code;
}
