#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/strings/str_format.h"
#include "engine/base/status.h"
#include "loadtest/learning/trials.h"

ABSL_FLAG(std::string, cache, "",
          "A folder that keeps the full trainings between runs. Empty it when training changes.");
ABSL_FLAG(int, threads, 0, "0 uses every core.");

namespace sparsecore {
namespace {

absl::Status RunTrials(const std::filesystem::path& folder, const TrialOptions& options) {
  SC_ASSIGN_OR_RETURN(const LabelledSet set, LabelledSet::Load(folder));
  SC_RETURN_IF_ERROR(LeaveOneOut(set, options));
  return TwentyRounds(set, options);
}

}  // namespace
}  // namespace sparsecore

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage(
      "[--cache DIR] [--threads N] FOLDER...\n"
      "Measures incremental learning on folders that each hold a train.* and a test.* file.");
  const std::vector<char*> folders = absl::ParseCommandLine(argc, argv);
  if (folders.size() < 2) {
    absl::FPrintF(stderr, "%s %s\n", folders[0], absl::ProgramUsageMessage());
    return 2;
  }
  const sparsecore::TrialOptions options{absl::GetFlag(FLAGS_cache), absl::GetFlag(FLAGS_threads)};
  if (!options.cache.empty()) std::filesystem::create_directories(options.cache);
  for (size_t i = 1; i < folders.size(); ++i) {
    if (const absl::Status status = sparsecore::RunTrials(folders[i], options); !status.ok()) {
      absl::FPrintF(stderr, "%s\n", status.message());
      return 1;
    }
  }
  return 0;
}
