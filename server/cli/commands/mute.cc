#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "server/cli/commands/commands.h"
#include "server/cli/commands/findings_command.h"
#include "server/cli/output/report.h"
#include "server/rpc/unary_call.h"

namespace sparsecore {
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
