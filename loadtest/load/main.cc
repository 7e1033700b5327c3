// sparsecore-load: sends a server events at a fixed rate, and reports its latency.

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/flags/command.h"
#include "cli/flags/common_flags.h"
#include "cli/output/console.h"
#include "cli/output/format.h"
#include "cli/output/notes.h"
#include "loadtest/load/churn.h"
#include "loadtest/load/generator.h"
#include "loadtest/load/rate_search.h"
#include "loadtest/load/report.h"
#include "proto/scoring.grpc.pb.h"
#include "server/models/version_info.h"
#include "server/rpc/calls.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {
namespace {

constexpr double kHighestRate = 1e7;

struct LoadFlags {
  std::optional<Address> server;
  ChannelOptions channel;
  std::string input;
  LoadOptions load;
  int batch = 1;
  int connections = 1;
  bool live = false;
  std::optional<double> hold_p99_millis;
  ChurnOptions churn;
  bool json = false;
};

using Connections = std::vector<std::shared_ptr<grpc::Channel>>;

absl::StatusOr<Requests> ReadRequests(const LoadFlags& flags,
                                      const std::shared_ptr<grpc::Channel>& channel) {
  v1::Scoring::Stub stub(channel);
  SC_ASSIGN_OR_RETURN(const v1::InputSettings input,
                      CallUnary(stub, &v1::Scoring::Stub::GetInputSettings, {}, absl::Seconds(10)));
  const uint64_t scope = flags.live ? 0 : uint64_t{std::random_device()()} + 1;
  SC_ASSIGN_OR_RETURN(Requests requests,
                      Requests::Read(flags.input, FromProto(input), flags.batch, scope));
  NoteSkippedRows(requests.bad_rows, {});
  return requests;
}

LoadReport Search(const LoadFlags& flags, const Connections& connections, const Requests& requests,
                  const Churn& churn) {
  LoadReport report;
  bool any_held = false;
  const auto holds = [&](double rate) {
    if (churn.failed()) return false;
    LoadOptions options = flags.load;
    options.rate = rate;
    LoadResult result = RunLoad(connections, requests, options);
    const Tally total = result.Total();
    const bool held = total.errors == 0 && total.answered.Millis(0.99) <= *flags.hold_p99_millis;
    Note(absl::StrFormat("%s events a second: p99 %.2f ms, %s", WithCommas(std::llround(rate)),
                         total.answered.Millis(0.99), Counted(total.errors, "error")));
    if (held || !any_held) report.result = std::move(result);
    any_held = any_held || held;
    return held;
  };
  // With fewer than ten calls a second, a short run has no p99 to speak of.
  report.highest_rate = HighestRate(flags.load.rate, std::min(flags.load.rate, 10.0 * flags.batch),
                                    kHighestRate, holds);
  return report;
}

absl::Status RunLoadCommand(const LoadFlags& flags) {
  Connections connections(flags.connections);
  for (auto& channel : connections) {
    SC_ASSIGN_OR_RETURN(channel, Connect(*flags.server, flags.channel));
  }
  SC_ASSIGN_OR_RETURN(const auto admin, Connect(*flags.server, flags.channel));
  SC_ASSIGN_OR_RETURN(const Requests requests, ReadRequests(flags, admin));

  Churn churn(admin, flags.churn);
  LoadReport report = flags.hold_p99_millis
                          ? Search(flags, connections, requests, churn)
                          : LoadReport{RunLoad(connections, requests, flags.load)};
  absl::Status churned = churn.Stop();
  report.churn = churn.counts();
  SC_RETURN_IF_ERROR(
      Print(WantsJson(flags.json) ? LoadReportJson(report) : LoadReportTable(report)));
  return churned;
}

void DeclareLoadFlags(Command command) {
  command.Rename(
      "sparsecore-load", "Sends a server events at a fixed rate, and reports its latency.",
      "sparsecore-load --server 127.0.0.1:50051 --input plant.jsonl --rate 26620 --batch 32");
  LoadFlags& flags = command.Runs(RunLoadCommand);
  AddServerFlags(command, flags.server, flags.channel);
  command.Text("--input", "FILE", flags.input, "The events; it goes round the first million");
  command.Require("--server");
  command.Require("--input");
  command.Number("--rate", flags.load.rate, 0.1, kHighestRate, "Events a second");
  command.Number("--batch", flags.batch, 1, kMaxRequestEvents, "Events in a request");
  command.Number("--seconds", flags.load.seconds, 1, 7200, "How long to send for");
  command.Choice("--mode", flags.load.mode,
                 {{"unary", CallMode::kUnary}, {"stream", CallMode::kStream}},
                 "A call for each request, or a stream for each connection");
  command.Number("--connections", flags.connections, 1, 1000, "Requests take them in turn");
  command.Switch("--live", flags.live, "Send as live traffic, into its sources' histories");
  command.Number("--hold-p99", flags.hold_p99_millis, 0.01, 60'000.0,
                 "Search from --rate for the highest with no error and a p99 of N ms at most");
  command.Switch("--train", flags.churn.train, "Keep the trainer busy; no version comes of it");
  command.Number("--swap-every", flags.churn.swap_seconds, 0.01, 3600.0,
                 "Load and swap in the live version every N seconds");
  AddJsonFlag(command, flags.json);
}

}  // namespace
}  // namespace sparsecore

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return sparsecore::Command::Main(argc, argv, sparsecore::DeclareLoadFlags);
}
