#include <limits>

#include "server/cli/clients/job_watch.h"
#include "server/cli/commands/admin_command.h"
#include "server/cli/commands/commands.h"
#include "server/store/job_store.h"

namespace sparsecore {
namespace {

struct StartJobFlags {
  JobFlags job;
  bool detach = false;
};

struct JobsFlags {
  StoreOrServer target;
  uint32_t id = 0;
  uint32_t limit = 100;
  bool json = false;
};

absl::Status RunStartJob(const StartJobFlags& flags) {
  SC_ASSIGN_OR_RETURN(
      const auto client,
      AdminClient::Open(flags.job.target, Database::Mode::kReadWrite, flags.job.threads));
  SC_ASSIGN_OR_RETURN(const v1::Job job, client->Call(&AdminStub::StartJob, flags.job.options()));
  return flags.detach ? Report(job, flags.job.json) : WatchJob(*client, job.id(), flags.job.json);
}

absl::Status RunWatchJob(const JobsFlags& flags) {
  SC_ASSIGN_OR_RETURN(const auto client,
                      AdminClient::Open(flags.target, Database::Mode::kReadOnly));
  return WatchJob(*client, flags.id, flags.json);
}

absl::Status RunCancelJob(const JobsFlags& flags) {
  v1::CancelJobRequest request;
  request.set_id(flags.id);
  SC_ASSIGN_OR_RETURN(const auto client,
                      AdminClient::Open(flags.target, Database::Mode::kReadWrite));
  SC_ASSIGN_OR_RETURN(const v1::Job job, client->Call(&AdminStub::CancelJob, request));
  if (job.state() == v1::Job::CANCELLED) return Report(job, flags.json);
  return absl::FailedPreconditionError(
      absl::StrCat("job ", job.id(), " had already ended: ", job.message()));
}

absl::Status RunListJobs(const JobsFlags& flags) {
  v1::ListJobsRequest request;
  request.set_limit(flags.limit);
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::ListJobs, request);
}

void AddJobArgument(Command& command, JobsFlags& flags, const std::string& help) {
  command.Number("JOB", flags.id, uint32_t{1}, std::numeric_limits<uint32_t>::max(), help);
}

}  // namespace

void AddJobsCommand(Command program) {
  Command jobs = program.Add("jobs", "Start, watch, cancel and list trainings on feedback",
                             "sparsecore jobs start --server 127.0.0.1:50051");

  Command start = jobs.Add("start", "Learn the pending feedback; exits 0 only if that went live",
                           "sparsecore jobs start --full --server 127.0.0.1:50051 --detach");
  StartJobFlags& start_flags = start.Runs(RunStartJob);
  AddJobFlags(start, start_flags.job);
  start.Switch("--detach", start_flags.detach, "With --server, return once the job is queued");
  start.Exclude("--detach", "--store");

  Command watch = jobs.Add("watch", "Follow a job to its end; exits 0 only if it went live",
                           "sparsecore jobs watch --server 127.0.0.1:50051");
  AddJobArgument(watch, AddAdminFlags(watch, RunWatchJob), "Default: the latest");

  Command cancel = jobs.Add("cancel", "Stop a job; its feedback stays pending",
                            "sparsecore jobs cancel --server 127.0.0.1:50051");
  AddJobArgument(cancel, AddAdminFlags(cancel, RunCancelJob), "Default: the one that is running");

  Command list = jobs.Add("list", "List the latest jobs", "sparsecore jobs list --store models");
  list.Number("--limit", AddAdminFlags(list, RunListJobs).limit, uint32_t{1}, JobStore::kKeptJobs,
              "How many");
}

}  // namespace sparsecore
