#include <limits>
#include <optional>

#include "absl/time/clock.h"
#include "server/cli/commands/commands.h"
#include "server/cli/commands/findings_command.h"
#include "server/cli/output/report.h"
#include "server/cli/output/words.h"
#include "server/rpc/rpc_status.h"

namespace sparsecore {
namespace {

struct FindingsFlags {
  FindingsTarget target;
  std::optional<uint64_t> after;
  uint64_t limit = 0;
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
    const auto& headers = context.GetServerInitialMetadata();
    const auto header = headers.find("after");
    if (uint64_t after = 0;
        header != headers.end() &&
        absl::SimpleAtoi({header->second.data(), header->second.size()}, &after)) {
      request_.set_after(after);
      lost_ = false;
      Note(absl::StrCat("following the findings after number ", after));
    }
    for (v1::WatchFindingsResponse response; reader->Read(&response);) {
      if (const auto missed = static_cast<int64_t>(response.missed()); missed > 0) {
        Note(absl::StrCat("warning: missed ", Counted(missed, "finding"), " no longer kept"));
      }
      request_.set_after(response.finding().sequence());
      absl::Status printed = Report(response, flags_.target.json);
      if (printed.ok() && ++printed_ != flags_.limit) continue;
      context.TryCancel();
      reader->Finish();
      return printed;
    }
    return FromGrpc(reader->Finish());
  }

  const FindingsFlags& flags_;
  v1::WatchFindingsRequest request_;
  uint64_t printed_ = 0;
  bool lost_ = false;
};

absl::Status RunFindings(const FindingsFlags& flags) { return FindingsFollower(flags).Run(); }

}  // namespace

void AddFindingsCommand(Command program) {
  constexpr uint64_t kAny = std::numeric_limits<uint64_t>::max();
  Command command = program.Add("findings", "Follow a server's findings, through its restarts too",
                                "sparsecore findings --server 127.0.0.1:50051 --after 0");
  FindingsFlags& flags = command.Runs(RunFindings);
  flags.target.AddFlags(command);
  command.Number("--after", flags.after, uint64_t{0}, kAny,
                 "Start after this sequence; 0 is all that are kept. Default: from now");
  command.Number("--limit", flags.limit, uint64_t{1}, kAny, "End after this many. Default: never");
}

}  // namespace sparsecore
