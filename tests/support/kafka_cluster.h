#ifndef SPARSECORE_TESTS_SUPPORT_KAFKA_CLUSTER_H_
#define SPARSECORE_TESTS_SUPPORT_KAFKA_CLUSTER_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "gtest/gtest.h"
#include "librdkafka/rdkafka.h"
#include "librdkafka/rdkafka_mock.h"

namespace sparsecore {

// librdkafka's own test cluster, on loopback. It has groups and offsets, and is no real broker.
class KafkaTestCluster {
 public:
  static constexpr int kPartitions = 4;

  KafkaTestCluster() : producer_(NewClient(RD_KAFKA_PRODUCER, "test.mock.num.brokers", "1")) {
    for (const char* topic : {"events", "findings"}) {
      rd_kafka_mock_topic_create(mock(), topic, kPartitions, /*replication_factor=*/1);
    }
    reader_ = NewClient(RD_KAFKA_CONSUMER, "group.id", "sparsecore");
    rd_kafka_brokers_add(reader_, brokers().c_str());
  }
  ~KafkaTestCluster() {
    rd_kafka_destroy_flags(reader_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    rd_kafka_destroy(producer_);
  }

  rd_kafka_mock_cluster_t* mock() const { return rd_kafka_handle_mock_cluster(producer_); }
  std::string brokers() const { return rd_kafka_mock_cluster_bootstraps(mock()); }

  // At 0 `millis`, its time is now.
  void Send(int32_t partition, const std::string& key, const std::string& value,
            int64_t millis = 0) const {
    EXPECT_EQ(rd_kafka_producev(producer_, RD_KAFKA_VTYPE_TOPIC, "events", RD_KAFKA_VTYPE_PARTITION,
                                partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,
                                RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_VALUE,
                                value.data(), value.size(), RD_KAFKA_VTYPE_TIMESTAMP, millis,
                                RD_KAFKA_VTYPE_END),
              RD_KAFKA_RESP_ERR_NO_ERROR);
  }
  void Flush() const { rd_kafka_flush(producer_, kPatienceMillis); }

  // How many events the servers' group has committed.
  int64_t Committed() const {
    rd_kafka_topic_partition_list_t* const list = rd_kafka_topic_partition_list_new(kPartitions);
    rd_kafka_topic_partition_list_add_range(list, "events", 0, kPartitions - 1);
    EXPECT_EQ(rd_kafka_committed(reader_, list, kPatienceMillis), RD_KAFKA_RESP_ERR_NO_ERROR);
    int64_t sum = 0;
    for (int i = 0; i < kPartitions; ++i) sum += std::max<int64_t>(list->elems[i].offset, 0);
    rd_kafka_topic_partition_list_destroy(list);
    return sum;
  }

 private:
  static constexpr int kPatienceMillis = 60'000;

  static rd_kafka_t* NewClient(rd_kafka_type_t type, const char* property, const char* value) {
    std::array<char, 256> error{};
    rd_kafka_conf_t* const settings = rd_kafka_conf_new();
    rd_kafka_conf_set(settings, "log_level", "0", error.data(), error.size());
    rd_kafka_conf_set(settings, property, value, error.data(), error.size());
    return rd_kafka_new(type, settings, error.data(), error.size());
  }

  rd_kafka_t* const producer_;
  rd_kafka_t* reader_ = nullptr;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_KAFKA_CLUSTER_H_
