#ifndef SPARSECORE_SERVER_NET_KAFKA_CONSUMER_H_
#define SPARSECORE_SERVER_NET_KAFKA_CONSUMER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/net/kafka_client.h"

namespace sparsecore {

struct KafkaMessage {
  int32_t partition = 0;
  int64_t offset = 0;
  absl::Time time;
  // When this consumer took its partition over from another, by the messages' times.
  absl::Time joined = absl::InfinitePast();
  absl::string_view key;
  absl::string_view value;
  std::shared_ptr<void> owner;  // Of the views.
};

// The next offset to read, by partition.
using KafkaOffsets = std::map<int32_t, int64_t>;

// One member of a consumer group on one topic. Not thread-safe.
//
// It merges its partitions by the messages' times. librdkafka would give a megabyte of each in
// turn, which in a backlog is hours, and the sources of the others would seem to have stopped.
//
// Rebalancing is eager, because the cooperative kind loses partitions when offsets are committed
// by hand in librdkafka 2.0. A partition that comes straight back goes on where it was.
class KafkaConsumer {
 public:
  struct Hooks {
    std::function<void()> on_message;  // On any thread. Take() may have more.
    // The others run inside Serve() and Leave(). Before a rebalance: drop what was taken and is not
    // Done(), and Commit() what can be.
    std::function<void()> on_revoke;
    std::function<void(int32_t partition)> on_loss;  // It has gone to another member.
  };

  struct Stats {
    size_t partitions = 0;
    int64_t lag = 0;  // Messages after the committed offsets, as of the latest fetch.
    uint64_t rebalances = 0;
    uint64_t errors = 0;
  };

  static absl::StatusOr<std::unique_ptr<KafkaConsumer>> Join(const KafkaCluster& cluster,
                                                             const std::string& topic,
                                                             const std::string& group, Hooks hooks);
  ~KafkaConsumer();

  // Attends to the group, without waiting. Call it several times a second, in a pause too.
  void Serve();
  // Appends the messages that have arrived, up to about these limits. To pause, don't call it.
  void Take(size_t max_messages, size_t max_bytes, std::vector<KafkaMessage>& messages);
  // Says that all that was taken has been dealt with. Returns how far that is.
  KafkaOffsets Done();
  // In the background. Those that are committed already, or not its own, are left out.
  void Commit(const KafkaOffsets& offsets);
  // Hands its partitions to the others at once, unless that takes until `deadline` of SteadyNow().
  void Leave(absl::Time deadline);

  Stats stats() const;

 private:
  struct Partition;
  struct Callbacks;

  KafkaConsumer(std::string topic, Hooks hooks);
  void Refill(int32_t number, Partition& partition);
  bool IsWorthWaitingFor(int32_t number, Partition& partition);
  bool BacklogIsStillArriving(absl::Time written);
  int64_t EndOf(int32_t number) const;
  void NoteError(absl::string_view error);

  const std::string topic_;
  Hooks hooks_;
  Stats stats_;
  std::optional<absl::Time> backlog_since_;  // Until every partition has run dry.
  KafkaClient client_;
  std::map<int32_t, std::unique_ptr<Partition>> partitions_;  // Kept through a rebalance.
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_KAFKA_CONSUMER_H_
