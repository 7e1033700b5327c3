#include "server/net/kafka_consumer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "librdkafka/rdkafka.h"
#include "server/base/time.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

using PartitionList = rd_kafka_topic_partition_list_t;

std::span<rd_kafka_topic_partition_t> EntriesOf(PartitionList* list) {
  if (list == nullptr) return {};
  return {list->elems, static_cast<size_t>(list->cnt)};
}

auto NewPartitionList() {
  return std::unique_ptr<PartitionList, decltype(&rd_kafka_topic_partition_list_destroy)>(
      rd_kafka_topic_partition_list_new(1), rd_kafka_topic_partition_list_destroy);
}

void CloseKafkaQueue(rd_kafka_queue_t* queue) {
  rd_kafka_queue_cb_event_enable(queue, nullptr, nullptr);
  rd_kafka_queue_destroy(queue);
}

}  // namespace

struct KafkaConsumer::Partition {
  // Null during a rebalance.
  std::unique_ptr<rd_kafka_queue_t, void (*)(rd_kafka_queue_t*)> queue{nullptr, CloseKafkaQueue};
  std::optional<KafkaMessage> head;
  std::optional<absl::Time> joined;
  std::optional<absl::Time> awaited_since;
  // Each is the offset after what has come that far, and is unset until something has.
  std::optional<int64_t> taken, done, committed;
  // Where reading began. The broker may not know it: with auto.offset.reset=latest, a quiet
  // partition needs a commit too, or a restart would skip what was written meanwhile.
  std::optional<int64_t> first;
};

struct KafkaConsumer::Callbacks {
  static KafkaConsumer& Self(void* opaque) { return *static_cast<KafkaConsumer*>(opaque); }

  static void Rebalance(rd_kafka_t* client, rd_kafka_resp_err_t what, PartitionList* list,
                        void* opaque) {
    const bool assigns = what == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    assigns ? Assign(Self(opaque), list) : Revoke(Self(opaque));
    rd_kafka_assign(client, assigns ? list : nullptr);
  }

  static void Revoke(KafkaConsumer& self) {
    // If the group has thrown it out, others may have read on, and nothing may be committed.
    if (rd_kafka_assignment_lost(self.client_.get()) != 0) KeepOnly(self, nullptr);
    self.hooks_.on_revoke();
    for (auto& [number, partition] : self.partitions_) {
      partition->queue.reset();
      partition->head.reset();
      partition->awaited_since.reset();
      partition->taken = partition->done;
    }
  }

  static void Assign(KafkaConsumer& self, PartitionList* list) {
    KeepOnly(self, list);
    for (rd_kafka_topic_partition_t& entry : EntriesOf(list)) {
      std::unique_ptr<Partition>& partition = self.partitions_[entry.partition];
      if (partition == nullptr) partition = std::make_unique<Partition>();
      if (partition->done) entry.offset = *partition->done;
      partition->queue.reset(
          rd_kafka_queue_get_partition(self.client_.get(), entry.topic, entry.partition));
      rd_kafka_queue_forward(partition->queue.get(), nullptr);  // Or it would join the common one.
      rd_kafka_queue_cb_event_enable(
          partition->queue.get(),
          [](rd_kafka_t*, void* opaque) { Self(opaque).hooks_.on_message(); }, &self);
    }
    ++self.stats_.rebalances;
    spdlog::info("reading {} of the partitions of {}", self.partitions_.size(), self.topic_);
  }

  static void KeepOnly(KafkaConsumer& self, PartitionList* list) {
    std::erase_if(self.partitions_, [&](const auto& own) {
      const bool is_lost = std::ranges::count(EntriesOf(list), own.first,
                                              &rd_kafka_topic_partition_t::partition) == 0;
      if (is_lost) self.hooks_.on_loss(own.first);
      return is_lost;
    });
  }

  static void Committed(rd_kafka_t* /*client*/, rd_kafka_resp_err_t error, PartitionList* list,
                        void* opaque) {
    KafkaConsumer& self = Self(opaque);
    for (const rd_kafka_topic_partition_t& entry : EntriesOf(list)) {
      const rd_kafka_resp_err_t its_error = error != RD_KAFKA_RESP_ERR_NO_ERROR ? error : entry.err;
      const auto own = self.partitions_.find(entry.partition);
      if (its_error == RD_KAFKA_RESP_ERR_NO_ERROR && own != self.partitions_.end()) {
        own->second->committed = entry.offset;
      } else if (its_error != RD_KAFKA_RESP_ERR_NO_ERROR &&
                 its_error != RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS) {
        self.NoteError(absl::StrCat("can't commit an offset: ", rd_kafka_err2str(its_error)));
      }
    }
  }

  static void Failed(rd_kafka_t* /*client*/, int /*error*/, const char* reason, void* opaque) {
    Self(opaque).NoteError(reason);
  }
};

KafkaConsumer::KafkaConsumer(std::string topic, Hooks hooks)
    : topic_(std::move(topic)), hooks_(std::move(hooks)) {}

KafkaConsumer::~KafkaConsumer() = default;

absl::StatusOr<std::unique_ptr<KafkaConsumer>> KafkaConsumer::Join(const KafkaCluster& cluster,
                                                                   const std::string& topic,
                                                                   const std::string& group,
                                                                   Hooks hooks) {
  std::unique_ptr<KafkaConsumer> consumer(new KafkaConsumer(topic, std::move(hooks)));
  SC_ASSIGN_OR_RETURN(KafkaSettings settings,
                      MakeKafkaSettings(cluster,
                                        {{"auto.offset.reset", "earliest"},
                                         {"session.timeout.ms", "15000"},
                                         {"fetch.wait.max.ms", "100"},
                                         // Each partition may hold this much.
                                         {"queued.min.messages", "10000"},
                                         {"queued.max.messages.kbytes", "8192"}},
                                        {{"group.id", group},
                                         {"enable.auto.commit", "false"},
                                         {"enable.auto.offset.store", "false"},
                                         {"enable.partition.eof", "true"},
                                         {"partition.assignment.strategy", "range"}}));
  rd_kafka_conf_set_opaque(settings.get(), consumer.get());
  rd_kafka_conf_set_rebalance_cb(settings.get(), Callbacks::Rebalance);
  rd_kafka_conf_set_offset_commit_cb(settings.get(), Callbacks::Committed);
  rd_kafka_conf_set_error_cb(settings.get(), Callbacks::Failed);
  SC_ASSIGN_OR_RETURN(consumer->client_,
                      OpenKafkaClient(KafkaRole::kConsumer, std::move(settings)));

  rd_kafka_poll_set_consumer(consumer->client_.get());
  const auto topics = NewPartitionList();
  rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  const rd_kafka_resp_err_t error = rd_kafka_subscribe(consumer->client_.get(), topics.get());
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return consumer;
  return absl::InvalidArgumentError(
      absl::StrCat("can't read ", topic, ": ", rd_kafka_err2str(error)));
}

void KafkaConsumer::NoteError(absl::string_view error) {
  ++stats_.errors;
  WarnOfKafka(error);
}

void KafkaConsumer::Serve() {
  // Messages go to their partitions' own queues, so only errors come this way.
  while (rd_kafka_message_t* const error = rd_kafka_consumer_poll(client_.get(), 0)) {
    NoteError(rd_kafka_message_errstr(error));
    rd_kafka_message_destroy(error);
  }
}

void KafkaConsumer::Refill(int32_t number, Partition& partition) {
  while (partition.queue != nullptr && !partition.head) {
    rd_kafka_message_t* const next = rd_kafka_consume_queue(partition.queue.get(), 0);
    if (next == nullptr) return;
    std::shared_ptr<void> owner(next, rd_kafka_message_destroy);
    const bool is_end = next->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (next->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end) {
      NoteError(rd_kafka_message_errstr(next));
      continue;
    }
    partition.awaited_since.reset();
    if (!partition.first) partition.first = next->offset;
    if (is_end) {
      partition.taken = next->offset;  // A transaction's marker has an offset, and is no message.
      continue;
    }
    const int64_t millis = rd_kafka_message_timestamp(next, nullptr);
    const absl::Time time = millis < 0 ? absl::Now() : absl::FromUnixMillis(millis);
    if (!partition.joined) partition.joined = next->offset == 0 ? absl::InfinitePast() : time;
    partition.head = {number,
                      next->offset,
                      time,
                      *partition.joined,
                      {static_cast<const char*>(next->key), next->key_len},
                      {static_cast<const char*>(next->payload), next->len},
                      std::move(owner)};
  }
}

int64_t KafkaConsumer::EndOf(int32_t number) const {
  int64_t first = 0;
  int64_t end = 0;
  rd_kafka_get_watermark_offsets(client_.get(), topic_.c_str(), number, &first, &end);
  return end;
}

// Whether it has nothing in hand and the broker has more. One whose broker is down is soon passed
// over.
bool KafkaConsumer::IsWorthWaitingFor(int32_t number, Partition& partition) {
  constexpr absl::Duration kPatience = absl::Seconds(5);
  if (partition.head || (partition.taken && *partition.taken >= EndOf(number))) return false;
  if (!partition.awaited_since) partition.awaited_since = SteadyNow();
  return SteadyNow() - *partition.awaited_since < kPatience;
}

// After an outage, one partition's backlog can come before it is known that the others have any.
bool KafkaConsumer::BacklogIsStillArriving(absl::Time written) {
  if (!backlog_since_ && absl::Now() - written > absl::Minutes(1)) backlog_since_ = SteadyNow();
  return backlog_since_ && SteadyNow() - *backlog_since_ < absl::Seconds(1);
}

void KafkaConsumer::Take(size_t max_messages, size_t max_bytes,
                         std::vector<KafkaMessage>& messages) {
  bool must_wait = false;
  for (auto& [number, partition] : partitions_) {
    Refill(number, *partition);
    if (IsWorthWaitingFor(number, *partition)) must_wait = true;
  }
  const auto time_of = [](const auto& entry) {
    return entry.second->head ? entry.second->head->time : absl::InfiniteFuture();
  };
  for (size_t bytes = 0; !must_wait && messages.size() < max_messages && bytes < max_bytes;) {
    const auto earliest = std::ranges::min_element(partitions_, {}, time_of);
    if (earliest == partitions_.end() || !earliest->second->head) return backlog_since_.reset();
    Partition& partition = *earliest->second;
    if (BacklogIsStillArriving(partition.head->time)) return;
    partition.taken = partition.head->offset + 1;
    bytes += messages.emplace_back(*std::exchange(partition.head, std::nullopt)).value.size();
    Refill(earliest->first, partition);
    must_wait = IsWorthWaitingFor(earliest->first, partition);
  }
}

KafkaOffsets KafkaConsumer::Done() {
  KafkaOffsets offsets;
  for (auto& [number, partition] : partitions_) {
    partition->done = partition->taken;
    if (partition->done) offsets[number] = *partition->done;
  }
  return offsets;
}

void KafkaConsumer::Commit(const KafkaOffsets& offsets) {
  const auto list = NewPartitionList();
  for (const auto& [number, offset] : offsets) {
    const auto own = partitions_.find(number);
    if (own == partitions_.end() || own->second->queue == nullptr ||
        own->second->committed == offset) {
      continue;
    }
    rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), number)->offset = offset;
  }
  if (list->cnt > 0) rd_kafka_commit(client_.get(), list.get(), /*async=*/1);
}

void KafkaConsumer::Leave(absl::Time deadline) {
  constexpr int kPollMillis = 20;
  rd_kafka_queue_t* const events = rd_kafka_queue_get_consumer(client_.get());
  rd_kafka_error_destroy(rd_kafka_consumer_close_queue(client_.get(), events));
  while (rd_kafka_consumer_closed(client_.get()) == 0 && SteadyNow() < deadline) {
    rd_kafka_queue_poll_callback(events, kPollMillis);
  }
  rd_kafka_queue_destroy(events);
  Callbacks::KeepOnly(*this, nullptr);
}

KafkaConsumer::Stats KafkaConsumer::stats() const {
  Stats stats = stats_;
  stats.partitions = partitions_.size();
  for (const auto& [number, partition] : partitions_) {
    if (!partition->first) continue;
    stats.lag +=
        std::max<int64_t>(EndOf(number) - partition->committed.value_or(*partition->first), 0);
  }
  return stats;
}

}  // namespace sparsecore
