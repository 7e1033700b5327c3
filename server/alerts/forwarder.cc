#include "server/alerts/forwarder.h"

#include <algorithm>
#include <stop_token>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "rocksdb/write_batch.h"
#include "server/alerts/ecs.h"
#include "server/base/files.h"
#include "server/net/kafka_producer.h"
#include "server/store/records.h"

namespace sparsecore {

void AddOutputMetrics(const std::string& output, uint64_t sent, uint64_t missed, MetricPage& page) {
  page.Family("findings_sent_total", "Findings delivered, each counted once.")
      .Value(sent, {{"output", output}});
  page.Family("findings_missed_total", "Findings no longer kept when a reader got to them.")
      .Value(missed, {{"output", output}});
}

absl::StatusOr<Forwarder::Output> Forwarder::ToFile(const std::string& path) {
  SC_ASSIGN_OR_RETURN(const std::shared_ptr<LineFile> file, LineFile::Open(path));
  return Output{.name = "file",
                .send = [file](auto next) { return file->Append(EcsJson(next[0])); },
                .confirm = [file] { return file->Sync(); }};
}

absl::StatusOr<Forwarder::Output> Forwarder::ToSyslog(const SyslogDestination& destination,
                                                      const TlsPaths& tls) {
  SC_ASSIGN_OR_RETURN(const std::shared_ptr<SyslogSender> sender,
                      SyslogSender::Create(destination, tls));
  const auto send = [sender](std::span<const v1::Finding> next) {
    std::vector<std::string> messages;
    messages.reserve(next.size());
    for (const v1::Finding& finding : next) messages.push_back(EcsSyslog(finding));
    return sender->SendAll(messages);
  };
  // Confirming ends a connection, so a burst of findings shares one.
  const bool connects = destination.transport != SyslogDestination::Transport::kUdp;
  return Output{.name = "syslog",
                .send = send,
                .at_once = 64,
                .confirm = [sender] { return sender->Confirm(); },
                .linger = absl::Milliseconds(connects ? 2000 : 200),
                .hurry = [sender](absl::Duration left) { sender->GiveUpAfter(left); }};
}

absl::StatusOr<Forwarder::Output> Forwarder::ToKafka(const KafkaCluster& cluster,
                                                     const std::string& topic) {
  SC_ASSIGN_OR_RETURN(const std::shared_ptr<KafkaProducer> producer,
                      KafkaProducer::Open(cluster, topic));
  return Output{
      .name = "kafka",
      .send = [producer](auto next) { return producer->Send(next[0].source(), EcsJson(next[0])); },
      .confirm = [producer] { return producer->Confirm(); },
      .hurry = [producer](absl::Duration left) { producer->GiveUpAfter(left); }};
}

Forwarder::Forwarder(Output output, const FindingLog& log, Database& database, uint64_t place)
    : output_(std::move(output)), log_(log), database_(database), place_(place), cursor_(place) {
  // Before any finding is made, or a new output would skip it after a crash.
  SavePlace();
  task_.Start([this](const std::stop_token&) {
    return Step(absl::Milliseconds(100)).ok() ? absl::ZeroDuration() : absl::Seconds(1);
  });
}

absl::StatusOr<std::unique_ptr<Forwarder>> Forwarder::Start(Output output, const FindingLog& log,
                                                            Database& database) {
  SC_ASSIGN_OR_RETURN(const uint64_t place,
                      ReadNumber(database, kSentFindingPrefix + output.name, log.last()));
  return std::unique_ptr<Forwarder>(
      new Forwarder(std::move(output), log, database, std::min(place, log.last())));
}

Forwarder::~Forwarder() {
  const Instant deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  if (output_.hurry) output_.hurry(absl::Seconds(5));
  task_.Stop();
  window_ = UINT64_MAX;
  while (cursor_ < log_.last() && std::chrono::steady_clock::now() < deadline) {
    if (!Step(absl::ZeroDuration()).ok()) break;
  }
  if (unconfirmed_ > 0) outages_.Note(Confirm());
  next_save_ = {};
  SavePlace();
}

void Forwarder::AddMetrics(MetricPage& page) const {
  const uint64_t place = place_;
  page.Family("findings_backlog", "Findings that wait to be sent or confirmed.")
      .Value(log_.last() - place, {{"output", output_.name}});
  page.Family("findings_send_failures_total", "Failed attempts to send.")
      .Value(failures_.load(), {{"output", output_.name}});
  AddOutputMetrics(output_.name, sent_, missed_, page);
}

absl::Status Forwarder::Step(absl::Duration patience) {
  absl::Status status;
  if (unconfirmed_ < window_) {
    status = SendPage(patience);
  } else {
    absl::SleepFor(patience);
  }
  if (!status.ok() || IsConfirmationDue()) {
    status.Update(Confirm());
    outages_.Note(status);
  }
  if (!status.ok()) ++failures_;
  SavePlace();
  return status;
}

absl::Status Forwarder::SendPage(absl::Duration patience) {
  SC_ASSIGN_OR_RETURN(const FindingLog::Page page, log_.ReadAfter(cursor_, patience));
  for (std::span<const v1::Finding> left = page.findings; !left.empty();) {
    if (unconfirmed_ == window_) return absl::OkStatus();
    const auto next =
        left.first(std::min<uint64_t>({output_.at_once, left.size(), window_ - unconfirmed_}));
    SkipTo(next.front().sequence() - 1);
    SC_RETURN_IF_ERROR(output_.send(next));
    last_send_ = std::chrono::steady_clock::now();
    if (unconfirmed_ == 0) first_send_ = last_send_;
    unconfirmed_ += next.size();
    cursor_ = next.back().sequence();
    left = left.subspan(next.size());
  }
  SkipTo(page.through);
  return absl::OkStatus();
}

bool Forwarder::IsConfirmationDue() const {
  const Instant now = std::chrono::steady_clock::now();
  return unconfirmed_ > 0 && (absl::FromChrono(now - last_send_) >= output_.linger ||
                              absl::FromChrono(now - first_send_) >= 5 * output_.linger);
}

absl::Status Forwarder::Confirm() {
  absl::Status status = output_.confirm();
  const uint64_t count = std::exchange(unconfirmed_, 0);
  if (!status.ok()) {
    cursor_ = place_;
    // A destination that reads but never answers must still get the newer findings.
    if (count > 0 && !absl::IsDeadlineExceeded(status)) {
      window_ = std::max<uint64_t>(window_ / 4, 1);
    }
    return status;
  }
  if (count > 0 && window_ < kMaxWindow) window_ = std::min(window_ * 4, kMaxWindow);
  missed_ += cursor_ - place_.exchange(cursor_) - count;
  sent_ += count;
  return status;
}

void Forwarder::SkipTo(uint64_t sequence) {
  cursor_ = sequence;
  if (unconfirmed_ == 0) missed_ += sequence - place_.exchange(sequence);
}

// While this fails, the worst is that a restart sends some again.
void Forwarder::SavePlace() {
  const Instant now = std::chrono::steady_clock::now();
  if (saved_place_ == place_ || now < next_save_) return;
  rocksdb::WriteBatch batch;
  batch.Put(kSentFindingPrefix + output_.name, absl::StrCat(place_.load()));
  if (database_.Commit(batch).ok()) {
    saved_place_ = place_;
  } else {
    next_save_ = now + std::chrono::seconds(1);
  }
}

}  // namespace sparsecore
