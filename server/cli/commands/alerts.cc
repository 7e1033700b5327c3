#include "server/cli/commands/admin_command.h"
#include "server/cli/commands/commands.h"
#include "server/journal/event_journal.h"
#include "server/text/text.h"

namespace sparsecore {
namespace {

struct AlertsFlags {
  StoreOrServer target;
  uint32_t limit = kDefaultAlertPage;
  std::string before;
  bool json = false;
};

absl::Status RunAlerts(const AlertsFlags& flags) {
  v1::ListAlertsRequest request;
  request.set_limit(flags.limit);
  request.set_before(ValidUtf8(flags.before));
  return CallAndReport(flags, Database::Mode::kReadOnly, &v1::Admin::Stub::ListAlerts, request);
}

}  // namespace

void AddAlertsCommand(Command program) {
  Command command = program.Add("alerts", "List a server's latest alerts, with ids for feedback",
                                "sparsecore alerts --server 127.0.0.1:50051 --limit 20");
  AlertsFlags& flags = AddAdminFlags(command, RunAlerts);
  command.Number("--limit", flags.limit, uint32_t{1}, kMaxAlertPage, "The most to list");
  command.Text("--before", "ID", flags.before, "Only alerts older than this one");
}

}  // namespace sparsecore
