#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "cli/commands/commands.h"
#include "cli/flags/filter_flags.h"
#include "cli/output/format.h"
#include "cli/output/report.h"
#include "proto/triage.grpc.pb.h"
#include "server/alerts/event_journal.h"
#include "server/base/text.h"
#include "server/rpc/calls.h"

namespace sparsecore {
namespace {

struct AlertsFlags {
  StoreOrServer target;
  uint32_t limit = kDefaultAlertPage;
  std::string before;
  std::string id;
  v1::AlertFilter filter;
  bool json = false;
};

absl::Status RunAlerts(const AlertsFlags& flags) {
  v1::ListAlertsRequest request;
  request.set_before(ValidUtf8(flags.before));
  request.set_id(ValidUtf8(flags.id));
  *request.mutable_filter() = flags.filter;
  SC_ASSIGN_OR_RETURN(const auto client,
                      AdminClient::Open(flags.target, Database::Mode::kReadOnly));
  v1::ListAlertsResponse all;
  do {
    request.set_limit(flags.limit - all.alerts_size());
    SC_ASSIGN_OR_RETURN(const v1::ListAlertsResponse page,
                        client->Call(&AdminStub::ListAlerts, request));
    all.mutable_alerts()->MergeFrom(page.alerts());
    request.set_before(page.next());
  } while (!request.before().empty() && std::cmp_less(all.alerts_size(), flags.limit));
  return Report(all, flags.json);
}

}  // namespace

void AddAlertsCommand(Command program) {
  Command command = program.Add("alerts", "List a server's latest alerts, with ids for feedback",
                                "sparsecore alerts --server 127.0.0.1:50051 --limit 20");
  AlertsFlags& flags = AddAdminFlags(command, RunAlerts);
  command.Number("--limit", flags.limit, uint32_t{1}, kMaxAlertPage, "The most to list");
  command.Text("--before", "ID", flags.before, "Only alerts older than this one");
  command.Text("--id", "ID", flags.id, "Only this one");
  AddFilterFlags(command, flags.filter);
}

namespace {

struct FindingsFlags {
  FindingsTarget target;
  std::optional<uint64_t> after;
  uint64_t limit = 0;
  std::string id;
  bool list = false;
  bool by_risk = false;
  std::string page;
  v1::AlertFilter filter;
};

// Prints findings across any number of streams, each resuming where the last one ended.
class FindingsFollower {
 public:
  explicit FindingsFollower(const FindingsFlags& flags) : flags_(flags) {
    if (flags.after) request_.set_after(*flags.after);
  }

  absl::Status Run() {
    SC_ASSIGN_OR_RETURN(const auto stub, flags_.target.Open());
    while (true) {
      absl::Status ended = Follow(*stub);
      if (!absl::IsUnavailable(ended)) return ended;
      if (!std::exchange(lost_, true)) Note(absl::StrCat("trying again: ", ended.message()));
      absl::SleepFor(absl::Seconds(1));
    }
  }

 private:
  absl::Status Follow(v1::Findings::Stub& stub) {
    grpc::ClientContext context;
    const auto reader = stub.WatchFindings(&context, request_);
    reader->WaitForInitialMetadata();
    NoteStart(context.GetServerInitialMetadata());
    for (v1::WatchFindingsResponse response; reader->Read(&response);) {
      if (const auto missed = static_cast<int64_t>(response.missed()); missed > 0) {
        Note(absl::StrCat("warning: missed ", Counted(missed, "finding"), " no longer kept"));
      }
      request_.set_after(response.finding().sequence());
      request_.set_after_id(response.finding().id());
      absl::Status printed = Report(response, flags_.target.json);
      if (printed.ok() && ++printed_ != flags_.limit) continue;
      context.TryCancel();
      reader->Finish();
      return printed;
    }
    return FromGrpc(reader->Finish());
  }

  void NoteStart(const std::multimap<grpc::string_ref, grpc::string_ref>& headers) {
    const auto header = [&](const char* name) {
      const auto found = headers.find(name);
      return found == headers.end() ? "" : std::string(found->second.begin(), found->second.end());
    };
    uint64_t after = 0;
    if (!absl::SimpleAtoi(header("after"), &after)) return;
    if (after < request_.after()) {
      Note("warning: the store has been restored or replaced, so some findings may come again");
    }
    if (headers.contains("replica")) {
      Note("warning: this replica has only its own findings; its primary has everyone's");
    }
    request_.set_after(after);
    request_.set_after_id(header("after-id-bin"));
    lost_ = false;
    Note(absl::StrCat("following the findings after number ", after));
  }

  const FindingsFlags& flags_;
  v1::WatchFindingsRequest request_;
  uint64_t printed_ = 0;
  bool lost_ = false;
};

absl::Status ListFindings(v1::Triage::Stub& stub, const FindingsFlags& flags) {
  v1::ListFindingsRequest request;
  *request.mutable_filter() = flags.filter;
  if (flags.by_risk) request.set_order(v1::ListFindingsRequest::RISKIEST_FIRST);
  request.set_limit(std::min<uint64_t>(flags.limit, kMaxAlertPage));
  request.set_page(ValidUtf8(flags.page));
  SC_ASSIGN_OR_RETURN(const auto response,
                      CallUnary(stub, &v1::Triage::Stub::ListFindings, request));
  return Report(response, flags.target.json);
}

absl::Status RunFindings(const FindingsFlags& flags) {
  const bool lists =
      flags.list || flags.by_risk || !flags.page.empty() || flags.filter.ByteSizeLong() > 0;
  if (!lists && flags.id.empty()) return FindingsFollower(flags).Run();
  if (flags.after || (lists && !flags.id.empty())) {
    return absl::InvalidArgumentError(
        "--after follows findings, --id shows one, and the other flags list them; choose one of "
        "these");
  }
  SC_ASSIGN_OR_RETURN(const auto channel, Connect(flags.target.server, flags.target.channel));
  v1::Triage::Stub stub(channel);
  if (lists) return ListFindings(stub, flags);
  v1::GetFindingRequest request;
  request.set_id(ValidUtf8(flags.id));
  SC_ASSIGN_OR_RETURN(const auto response, CallUnary(stub, &v1::Triage::Stub::GetFinding, request));
  return Report(response, flags.target.json);
}

}  // namespace

void AddFindingsCommand(Command program) {
  constexpr uint64_t kAny = std::numeric_limits<uint64_t>::max();
  Command command =
      program.Add("findings", "Follow a server's findings, list them, or show one in its context",
                  "sparsecore findings --server 127.0.0.1:50051 --after 0");
  FindingsFlags& flags = command.Runs(RunFindings);
  flags.target.AddFlags(command);
  command.Number("--after", flags.after, uint64_t{0}, kAny,
                 "Start after this sequence; 0 is all that are kept. Default: from now");
  command.Number("--limit", flags.limit, uint64_t{1}, kAny,
                 "End after this many. Default: never, or 100 in a list");
  command.Text("--id", "ID", flags.id, "Show this one, with its events and those around them");
  command.Switch("--list", flags.list, "List the latest and end. The flags below imply it");
  AddFilterFlags(command, flags.filter);
  command.Switch("--by-risk", flags.by_risk, "The riskiest first");
  command.Text("--page", "TEXT", flags.page, "The next page, as the last one named it");
}

namespace {

struct MuteFlags {
  FindingsTarget target;
  std::string source;
  std::string kind;
  std::string field;
  std::string reason;
  absl::Duration period;
  uint64_t id = 0;
};

template <typename Request, typename Response>
absl::Status CallMutes(const MuteFlags& flags,
                       UnaryMethod<v1::Findings::Stub, Request, Response> method,
                       const Request& request) {
  SC_ASSIGN_OR_RETURN(const auto stub, flags.target.Open());
  SC_ASSIGN_OR_RETURN(const Response response, CallUnary(*stub, method, request));
  return Report(response, flags.target.json);
}

absl::Status RunAddMute(const MuteFlags& flags) {
  const std::pair<absl::string_view, absl::string_view> field =
      absl::StrSplit(flags.field, absl::MaxSplits('=', 1));
  v1::AddMuteRequest request;
  request.mutable_match()->set_source(ValidUtf8(flags.source));
  request.mutable_match()->set_kind(ValidUtf8(flags.kind));
  request.mutable_match()->set_field(ValidUtf8(field.first));
  request.mutable_match()->set_value(ValidUtf8(field.second));
  request.set_reason(ValidUtf8(flags.reason));
  request.set_seconds(absl::ToDoubleSeconds(flags.period));
  return CallMutes(flags, &v1::Findings::Stub::AddMute, request);
}

absl::Status RunListMutes(const MuteFlags& flags) {
  return CallMutes(flags, &v1::Findings::Stub::ListMutes, v1::ListMutesRequest());
}

absl::Status RunRemoveMute(const MuteFlags& flags) {
  v1::RemoveMuteRequest request;
  request.set_id(flags.id);
  return CallMutes(flags, &v1::Findings::Stub::RemoveMute, request);
}

MuteFlags& AddMuteFlags(Command command, absl::Status (*run)(const MuteFlags&)) {
  MuteFlags& flags = command.Runs(run);
  flags.target.AddFlags(command);
  return flags;
}

}  // namespace

void AddMuteCommand(Command program) {
  const std::string example = "sparsecore mute add --source plc7 --for 2h --reason 'planned stop'";
  Command mute = program.Add("mute", "Keep some alerts out of the findings for a while", example);

  Command add = mute.Add("add", "Mute the alerts that match all that is given", example);
  MuteFlags& flags = AddMuteFlags(add, RunAddMute);
  add.Text("--source", "NAME", flags.source, "As a finding shows it");
  add.Text("--kind", "NAME", flags.kind, "An attack's name, or `novel`");
  add.Text("--field", "NAME[=VALUE]", flags.field, "As `sparsecore parse` shows it");
  add.Text("--reason", "TEXT", flags.reason, "For whoever finds the mute later");
  AddPeriodFlag(add, "--for", flags.period, "How long it holds");
  add.Require("--reason");
  add.Require("--for");

  AddMuteFlags(mute.Add("list", "List the mutes that hold", "sparsecore mute list"), RunListMutes);

  Command remove = mute.Add("remove", "End a mute now", "sparsecore mute remove 3");
  remove.Number("MUTE", AddMuteFlags(remove, RunRemoveMute).id, uint64_t{1},
                std::numeric_limits<uint64_t>::max(), "As `mute list` shows it");
  remove.Require("MUTE");
}

}  // namespace sparsecore
