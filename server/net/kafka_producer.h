#ifndef SPARSECORE_SERVER_NET_KAFKA_PRODUCER_H_
#define SPARSECORE_SERVER_NET_KAFKA_PRODUCER_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/net/kafka_client.h"

namespace sparsecore {

// Writes to one topic. Only GiveUpAfter() is thread-safe.
class KafkaProducer {
 public:
  static absl::StatusOr<std::unique_ptr<KafkaProducer>> Open(const KafkaCluster& cluster,
                                                             std::string topic);

  // Messages with one key keep their order. An empty key is none.
  absl::Status Send(absl::string_view key, absl::string_view value);
  // Succeeds if every in-sync replica has all that was sent since the last call. Otherwise nothing
  // is left waiting, and the caller sends it all again.
  absl::Status Confirm();
  // Limits how much longer Confirm() may wait, now and later.
  void GiveUpAfter(absl::Duration left);

 private:
  explicit KafkaProducer(std::string topic) : topic_(std::move(topic)) {}

  const std::string topic_;
  absl::Status delivery_;  // The first failure since Confirm().
  std::atomic<std::chrono::steady_clock::time_point> give_up_at_ =
      std::chrono::steady_clock::time_point::max();
  KafkaClient client_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_KAFKA_PRODUCER_H_
