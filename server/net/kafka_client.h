#ifndef SPARSECORE_SERVER_NET_KAFKA_CLIENT_H_
#define SPARSECORE_SERVER_NET_KAFKA_CLIENT_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct rd_kafka_s;
struct rd_kafka_conf_s;

namespace sparsecore {

struct KafkaCluster {
  std::string brokers;          // HOST:PORT, between commas.
  std::string properties_file;  // For librdkafka: TLS, SASL and tuning. Optional.
};

using KafkaProperties = std::map<std::string, std::string>;

// Lines of name=value, and comments that start with #. An error never quotes a value.
absl::StatusOr<KafkaProperties> ParseKafkaProperties(absl::string_view text);

// Fails, naming `flag`, unless Kafka allows a topic of that name.
absl::Status CheckKafkaTopic(absl::string_view topic, absl::string_view flag);

struct KafkaDeleter {
  void operator()(rd_kafka_conf_s* settings) const;
  void operator()(rd_kafka_s* client) const;  // Without leaving its group.
};
using KafkaSettings = std::unique_ptr<rd_kafka_conf_s, KafkaDeleter>;
using KafkaClient = std::unique_ptr<rd_kafka_s, KafkaDeleter>;

// The file may override `defaults`. It may not contradict `fixed`, on which delivery depends.
absl::StatusOr<KafkaSettings> MakeKafkaSettings(const KafkaCluster& cluster,
                                                const KafkaProperties& defaults,
                                                KafkaProperties fixed);

enum class KafkaRole : uint8_t { kConsumer, kProducer };

// It connects in the background, and again after each failure.
absl::StatusOr<KafkaClient> OpenKafkaClient(KafkaRole role, KafkaSettings settings);

// At most once in ten seconds, as a broker that is down gives an error for each attempt.
void WarnOfKafka(absl::string_view problem);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_KAFKA_CLIENT_H_
