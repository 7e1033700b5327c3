# Each library links only to those above it.
sparsecore_library(sparsecore_store
  SOURCES
    base/files.cc base/json.cc base/metric_page.cc base/outage_log.cc base/periodic_task.cc
    base/text.cc base/wire_event.cc store/database.cc store/feedback_store.cc store/history_file.cc
    store/id_set.cc store/job_store.cc store/memories.cc store/mirror_store.cc store/model_store.cc
    store/records.cc store/store_directory.cc store/survey_store.cc store/transaction.cc
    base/private_files.cc store/log_check.cc store/store_watch.cc
  PUBLIC
    sparsecore_api_proto sparsecore_trainer sparsecore_version_proto absl::time
    nlohmann_json::nlohmann_json PkgConfig::prometheus
  PRIVATE fmt::fmt PkgConfig::re2 PkgConfig::rocksdb spdlog::spdlog)

sparsecore_library(sparsecore_net
  SOURCES
    net/address.cc net/connection_gate.cc net/sockets.cc net/syslog_inbox.cc net/syslog_receiver.cc
    net/syslog_sender.cc net/tls_files.cc access/access_control.cc access/audit_log.cc
    access/identities.cc http/http_server.cc net/kafka_client.cc net/kafka_consumer.cc
    net/kafka_producer.cc net/tls_session.cc http/same_site.cc http/web_page.cc
  PUBLIC sparsecore_store
  PRIVATE Boost::headers OpenSSL::SSL PkgConfig::rdkafka PkgConfig::re2 spdlog::spdlog)
sparsecore_embed_web(sparsecore_net)

sparsecore_library(sparsecore_alerts
  SOURCES
    alerts/alert.cc alerts/alert_pipeline.cc alerts/alert_store.cc alerts/ecs.cc
    alerts/event_journal.cc alerts/explanation.cc alerts/finding_groups.cc alerts/finding_log.cc
    alerts/forwarder.cc alerts/mutes.cc alerts/context_keeper.cc alerts/event_ring.cc alerts/parties.cc
    alerts/retention_clock.cc alerts/scored_event.cc backup/backup_directory.cc
    backup/backup_keeper.cc backup/restore.cc
  PUBLIC sparsecore_backup_proto sparsecore_findings_proto sparsecore_net
  PRIVATE sparsecore_journal_proto PkgConfig::re2 PkgConfig::rocksdb spdlog::spdlog)

sparsecore_library(sparsecore_scoring
  SOURCES
    models/backend_watch.cc models/budget_forecast.cc models/live_model.cc models/model_file.cc
    models/model_registry.cc models/version_info.cc learning/feedback_page.cc learning/job_runner.cc
    learning/held_events.cc learning/recent_traffic.cc
    learning/round.cc learning/shadow_scorer.cc learning/submission.cc learning/surveyor.cc
    scoring/batch_scorer.cc scoring/wire_request.cc scoring/scoring_metrics.cc scoring/scoring_queue.cc
    scoring/scoring_worker.cc scoring/source_watch.cc scoring/traffic_meter.cc
    scoring/notice_watch.cc
  PUBLIC sparsecore_alerts
  PRIVATE spdlog::spdlog)

sparsecore_library(sparsecore_server
  SOURCES
    rpc/call_guard.cc rpc/channel.cc rpc/grpc_port.cc ingest/grpc_listener.cc ingest/intake.cc
    ingest/http_listener.cc ingest/kafka_listener.cc ingest/otlp_exports.cc ingest/otlp_json.cc
    rpc/json_calls.cc api/triage_service.cc triage/finding_index.cc triage/verdicts.cc
    ingest/otlp_listener.cc ingest/otlp_reader.cc ingest/scoring_calls.cc ingest/syslog_listener.cc
    api/findings_service.cc api/learning_admin.cc api/model_admin.cc replica/follower.cc
    replica/mirror.cc replica/primary_link.cc replica/replica_admin.cc replica/replica_registry.cc
    replica/replication_service.cc dependencies.cc role.cc server.cc
  PUBLIC sparsecore_otlp_proto sparsecore_replication_proto sparsecore_scoring sparsecore_triage_proto
  PRIVATE sparsecore_health_proto ${GRPC_REFLECTION_LIBRARY} fmt::fmt spdlog::spdlog ZLIB::ZLIB)

# Each unit pays for the libraries' headers again, in the build and in clang-tidy.
set_target_properties(sparsecore_store sparsecore_scoring sparsecore_server
  PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

if(SPARSECORE_SANITIZE MATCHES thread)
  target_sources(sparsecore_server PRIVATE rpc/tsan_hand_offs.cc)
  # Only gRPC's library calls it, so the linker has to be asked for it.
  target_link_options(sparsecore_server INTERFACE LINKER:--undefined=grpc_call_start_batch)
endif()
