#include "server/net/kafka_producer.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "librdkafka/rdkafka.h"

namespace sparsecore {
namespace {

absl::Status ProducerStatus(rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("Kafka did not take them: ", rd_kafka_err2str(error)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<KafkaProducer>> KafkaProducer::Open(const KafkaCluster& cluster,
                                                                   std::string topic) {
  std::unique_ptr<KafkaProducer> producer(new KafkaProducer(std::move(topic)));
  SC_ASSIGN_OR_RETURN(KafkaSettings settings,
                      MakeKafkaSettings(cluster,
                                        {{"max.in.flight", "1"},
                                         {"message.timeout.ms", "10000"},
                                         {"partitioner", "murmur2_random"}},  // As in Java.
                                        {{"acks", "all"}}));
  rd_kafka_conf_set_opaque(settings.get(), producer.get());
  rd_kafka_conf_set_dr_msg_cb(
      settings.get(), [](rd_kafka_t*, const rd_kafka_message_t* sent, void* self) {
        static_cast<KafkaProducer*>(self)->delivery_.Update(ProducerStatus(sent->err));
      });
  SC_ASSIGN_OR_RETURN(producer->client_,
                      OpenKafkaClient(KafkaRole::kProducer, std::move(settings)));
  return producer;
}

absl::Status KafkaProducer::Send(absl::string_view key, absl::string_view value) {
  return ProducerStatus(rd_kafka_producev(
      client_.get(), RD_KAFKA_VTYPE_TOPIC, topic_.c_str(), RD_KAFKA_VTYPE_MSGFLAGS,
      RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.empty() ? nullptr : key.data(), key.size(),
      RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_END));
}

absl::Status KafkaProducer::Confirm() {
  constexpr int kPatienceMillis = 100;
  while (rd_kafka_flush(client_.get(), kPatienceMillis) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (std::chrono::steady_clock::now() < give_up_at_.load()) continue;
    rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  }
  return std::exchange(delivery_, absl::OkStatus());
}

void KafkaProducer::GiveUpAfter(absl::Duration left) {
  give_up_at_ = std::chrono::steady_clock::now() + absl::ToChronoMilliseconds(left);
}

}  // namespace sparsecore
