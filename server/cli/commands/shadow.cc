#include <limits>
#include <optional>

#include "server/cli/commands/admin_command.h"
#include "server/cli/commands/commands.h"

namespace sparsecore {
namespace {

struct ShadowFlags {
  StoreOrServer target;
  uint32_t version = 0;
  std::optional<double> sample;
  bool json = false;
};

absl::Status RunShadowStart(const ShadowFlags& flags) {
  v1::StartShadowRequest request;
  request.set_version(flags.version);
  if (flags.sample) request.set_sample(*flags.sample);
  return CallAndReport(flags, Database::Mode::kReadOnly, &v1::Admin::Stub::StartShadow, request);
}

absl::Status RunShadowReport(const ShadowFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadOnly, &v1::Admin::Stub::GetShadowReport,
                       v1::GetShadowReportRequest());
}

absl::Status RunShadowStop(const ShadowFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadOnly, &v1::Admin::Stub::StopShadow,
                       v1::StopShadowRequest());
}

}  // namespace

void AddShadowCommand(Command program) {
  Command shadow = program.Add("shadow", "Try a version on a server's traffic, beside the live one",
                               "sparsecore shadow start 3 --server 127.0.0.1:50051");
  Command start = shadow.Add("start", "Begin a trial, in place of any other",
                             "sparsecore shadow start 3 --server 127.0.0.1:50051 --sample 0.25");
  ShadowFlags& flags = AddAdminFlags(start, RunShadowStart);
  start.Number("VERSION", flags.version, uint32_t{1}, std::numeric_limits<uint32_t>::max(),
               "As `models list` shows it");
  start.Require("VERSION");
  start.Number("--sample", flags.sample, 1e-6, 1.0, "The share of events to score. Default: 0.1");

  AddAdminFlags(shadow.Add("report", "Show where the two versions disagree",
                           "sparsecore shadow report --server 127.0.0.1:50051"),
                RunShadowReport);
  AddAdminFlags(shadow.Add("stop", "End the trial, and show its report",
                           "sparsecore shadow stop --server 127.0.0.1:50051"),
                RunShadowStop);
}

}  // namespace sparsecore
