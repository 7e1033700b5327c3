#include "server/cli/selftest/call_timing.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "server/cli/clients/score_client.h"

namespace sparsecore {

absl::StatusOr<CallTiming> TimeCalls(const Address& server, std::span<const Record> records,
                                     double rate, absl::Duration period) {
  // Enough that at the plant's rate, no call under 10 ms waits for a caller.
  constexpr size_t kCallers = 32;
  std::vector<std::unique_ptr<ScoreClient>> clients(kCallers);
  for (std::unique_ptr<ScoreClient>& client : clients) {
    SC_ASSIGN_OR_RETURN(client, ScoreClient::ForServer(server, 0));
  }

  const auto count = static_cast<size_t>(std::ceil(rate * absl::ToDoubleSeconds(period)));
  std::vector<absl::Duration> taken(count, absl::InfiniteDuration());
  std::vector<absl::Status> failures(kCallers);
  std::atomic<size_t> next = 0;
  const absl::Time start = absl::Now() + absl::Milliseconds(100);
  const absl::Time end = start + period + absl::Seconds(1);
  const auto call = [&](ScoreClient& client) {
    v1::ScoreResponse response;
    for (size_t index = next++; index < count && absl::Now() < end; index = next++) {
      const absl::Time due = start + absl::Seconds(static_cast<double>(index) / rate);
      absl::SleepFor(due - absl::Now());
      const Record* const record = &records[index % records.size()];
      SC_RETURN_IF_ERROR(client.Score({&record, 1}, /*explain=*/false, response));
      taken[index] = absl::Now() - due;
    }
    return absl::OkStatus();
  };
  std::vector<std::thread> callers;
  for (size_t caller = 0; caller < kCallers; ++caller) {
    callers.emplace_back([&, caller] { failures[caller] = call(*clients[caller]); });
  }
  for (std::thread& caller : callers) caller.join();
  for (const absl::Status& failure : failures) SC_RETURN_IF_ERROR(failure);

  std::ranges::sort(taken);
  return CallTiming{.calls = std::ssize(taken),
                    .unsent = std::ranges::count(taken, absl::InfiniteDuration()),
                    .p50 = taken[count / 2],
                    .p99 = taken[count * 99 / 100]};
}

}  // namespace sparsecore
