#include <limits>
#include <map>
#include <optional>
#include <string>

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
