#include "server/cli/clients/feedback_upload.h"
#include "server/cli/clients/job_watch.h"
#include "server/cli/commands/commands.h"

namespace sparsecore {
namespace {

struct LearnFlags {
  FeedbackSource source;
  JobFlags job;
};

absl::Status RunLearn(const LearnFlags& flags) {
  SC_ASSIGN_OR_RETURN(
      const auto client,
      AdminClient::Open(flags.job.target, Database::Mode::kReadWrite, flags.job.threads));
  SC_ASSIGN_OR_RETURN(const v1::SubmitFeedbackResponse submitted,
                      UploadFeedback(*client, flags.source, flags.job.options()));
  if (submitted.has_job()) return WatchJob(*client, submitted.job().id(), flags.job.json);
  return absl::AlreadyExistsError(
      "the live version has already learnt all of this feedback, so no new one was made");
}

}  // namespace

void AddLearnCommand(Command program) {
  Command command =
      program.Add("learn", "Learn from labelled events; exits 0 only if the new version went live",
                  "sparsecore learn missed.log --label ransomware --server 127.0.0.1:50051");
  LearnFlags& flags = command.Runs(RunLearn);
  AddFeedbackSourceFlags(command, flags.source);
  AddJobFlags(command, flags.job);
}

}  // namespace sparsecore
