#include "server/store/activations.h"

#include <string>

#include "server/store/records.h"

namespace sparsecore {

void MakeLive(Transaction& transaction, uint32_t version, const IdSet& learnt,
              v1::Activation::Cause cause, absl::Time now,
              std::optional<uint32_t> rollback_sequence) {
  Head& head = transaction.head();
  v1::Activation& live = head.live;
  live.set_rollback_sequence(rollback_sequence.value_or(live.sequence()));
  live.set_sequence(live.sequence() + 1);
  live.set_version(version);
  *live.mutable_time() = ToTimestamp(now);
  live.set_cause(cause);
  transaction.Put(NumberedKey(kActivationPrefix, live.sequence()), live.SerializeAsString());

  head.awaiting = 0;  // It was judged against the version that was live until now.
  head.pending = head.pending - learnt;
}

absl::StatusOr<std::optional<v1::Activation>> FindRollback(const Database& database,
                                                           const v1::Activation& live) {
  for (uint32_t sequence = live.rollback_sequence(); sequence != 0;) {
    const std::string key = NumberedKey(kActivationPrefix, sequence);
    SC_ASSIGN_OR_RETURN(auto earlier, ReadMessage<v1::Activation>(database, key));
    SC_ASSIGN_OR_RETURN(const auto stored,
                        database.Get(NumberedKey(kVersionPrefix, earlier.version())));
    if (stored && earlier.version() != live.version()) return earlier;
    if (earlier.rollback_sequence() >= sequence) return DamagedRecord(database, key);
    sequence = earlier.rollback_sequence();
  }
  return std::nullopt;
}

}  // namespace sparsecore
