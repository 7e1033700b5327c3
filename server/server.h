#ifndef SPARSECORE_SERVER_SERVER_H_
#define SPARSECORE_SERVER_SERVER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/features/history.h"
#include "server/access/access_control.h"
#include "server/alerts/alert_pipeline.h"
#include "server/alerts/event_journal.h"
#include "server/backup/backup_keeper.h"
#include "server/ingest/kafka_listener.h"
#include "server/learning/job_runner.h"
#include "server/models/model_registry.h"
#include "server/net/address.h"
#include "server/net/syslog_receiver.h"
#include "server/rpc/channel.h"
#include "server/scoring/scoring_queue.h"
#include "server/scoring/source_watch.h"

namespace sparsecore {

struct ServerOptions {
  RegistryOptions registry;
  Address listen = {"127.0.0.1", 50051};
  Address metrics_listen = {"127.0.0.1", 9464};
  std::optional<Address> otlp_listen;
  std::optional<Address> http_listen;
  std::vector<std::string> http_hosts;  // Further names by which it is reached there.
  std::optional<Address> follow;        // A primary, which makes this server its replica.
  ChannelOptions follow_channel;
  SyslogOptions syslog;
  KafkaCluster kafka;  // For events and for findings.
  KafkaInputOptions kafka_input;
  size_t max_connections = 1024;  // To each of gRPC, HTTP, OTLP and syslog.
  AccessOptions access;
  FindingsOptions findings;  // Their TLS certificate is the one in `access`.
  int threads = 0;           // For scoring; 0 uses every core.
  QueueOptions queue;
  AlertOptions alerts;
  double recent_megabytes = 32;  // For the latest events. More lets feedback name older ones.
  RunnerOptions jobs;            // With 0 threads, they use one fewer than the cores.
  BackupOptions backups;
  SourceWatchOptions sources;
  size_t max_sources = History::kDefaultMaxSources;
  absl::Duration learn_normal_for = absl::Hours(24);  // See Surveyor.
  absl::Duration shutdown_grace = absl::Seconds(5);   // For the calls that are under way.
  // A crash loses this much of what entities have done.
  absl::Duration checkpoint_period = absl::Minutes(2);
};

// The running service. The way of an event:
//
//   ingest/                  A Listener receives it, and has access/ admit its sender.
//   scoring/scoring_queue    bounds the waiting requests, and cuts them into batches.
//   scoring/scoring_worker   pins the live model, runs the engine, and has the listener reply.
//   alerts/alert_pipeline    stores each alert, groups it into a finding, and sends that on.
//
// The way of a lesson:
//
//   api/learning_admin       receives labelled events.
//   learning/submission      turns them into feedback for store/.
//   learning/job_runner      has learning/round train a candidate and put it to the gate.
//   models/model_registry    loads it, records it in store/, and publishes it as the live model.
//
// A replica has only the first way; role.h has all that differs. Its replica/follower polls the
// primary, and its replica/mirror fetches each new version for its own registry.
class Server {
 public:
  // Returns once it serves, or for a replica with no model, once it can say so.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  // Refuses new calls, ends idle streams, and lets the rest finish within the grace period.
  virtual ~Server() = default;

  // With the ports that were bound.
  virtual std::optional<Address> otlp_address() const = 0;
  virtual std::optional<Address> http_address() const = 0;
  virtual SyslogAddresses syslog_addresses() const = 0;
  virtual Address address() const = 0;
  virtual Address metrics_address() const = 0;

  virtual const Backend& backend() const = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SERVER_H_
