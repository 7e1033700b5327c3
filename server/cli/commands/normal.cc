#include "absl/time/time.h"
#include "server/cli/commands/admin_command.h"
#include "server/cli/commands/commands.h"

namespace sparsecore {
namespace {

struct NormalFlags {
  StoreOrServer target;
  absl::Duration period;
  bool json = false;
};

absl::Status RunNormalLearn(const NormalFlags& flags) {
  v1::StartSurveyRequest request;
  request.set_seconds(absl::ToDoubleSeconds(flags.period));
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::StartSurvey, request);
}

absl::Status RunNormalStatus(const NormalFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::GetSurvey,
                       v1::GetSurveyRequest());
}

absl::Status RunNormalCancel(const NormalFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::CancelSurvey,
                       v1::CancelSurveyRequest());
}

}  // namespace

void AddNormalCommand(Command program) {
  Command normal = program.Add("normal", "Have a server learn what is normal from its traffic",
                               "sparsecore normal learn --for 24h --server 127.0.0.1:50051");
  Command learn = normal.Add("learn", "Learn it afresh. Known attacks and feedback are kept",
                             "sparsecore normal learn --for 24h --server 127.0.0.1:50051");
  AddPeriodFlag(learn, "--for", AddAdminFlags(learn, RunNormalLearn).period,
                "Default: the server's --learn-normal-for");
  AddAdminFlags(normal.Add("status", "Show how far along it is",
                           "sparsecore normal status --server 127.0.0.1:50051"),
                RunNormalStatus);
  AddAdminFlags(normal.Add("cancel", "Throw the sample away. A server with no model starts again",
                           "sparsecore normal cancel --server 127.0.0.1:50051"),
                RunNormalCancel);
}

}  // namespace sparsecore
