add_subdirectory(store)
add_subdirectory(journal)
add_subdirectory(text)
add_subdirectory(net)
add_subdirectory(access)
add_subdirectory(backup)
add_subdirectory(findings)

sparsecore_library(sparsecore_server
  SOURCES
    feedback/feedback_page.cc
    feedback/submission.cc
    intake/intake.cc
    intake/otlp_reader.cc
    intake/otlp_service.cc
    intake/syslog_intake.cc
    intake/ways_in.cc
    metrics/backend_metrics.cc
    metrics/exposer.cc
    metrics/learning_metrics.cc
    metrics/metrics.cc
    metrics/pipeline_metrics.cc
    metrics/scoring_metrics.cc
    metrics/source_watch.cc
    metrics/traffic_meter.cc
    models/backend_watch.cc
    models/budget_forecast.cc
    models/live_model.cc
    models/model_file.cc
    models/model_registry.cc
    models/version_info.cc
    opened_parts.cc
    primary_role.cc
    replica/follower.cc
    replica/mirror.cc
    replica/primary_link.cc
    replica/relayed_sample.cc
    replica/replica_admin.cc
    replica/replication_service.cc
    replica/roster.cc
    replica_role.cc
    rpc/admin_alerts.cc
    rpc/admin_detection.cc
    rpc/admin_learning.cc
    rpc/admin_models.cc
    rpc/admin_shadow.cc
    rpc/backup_service.cc
    rpc/call_guard.cc
    rpc/channel.cc
    rpc/findings_service.cc
    rpc/grpc_port.cc
    rpc/request_bytes.cc
    rpc/scoring_calls.cc
    rpc/scoring_service.cc
    scoring/batch_scorer.cc
    scoring/wire_result.cc
    scoring/scoring_queue.cc
    scoring/scoring_worker.cc
    scoring/wire_event.cc
    scoring/wire_request.cc
    server.cc
    shadow/shadow_scorer.cc
    survey/surveyor.cc
    training/job_runner.cc
    training/round.cc
  PUBLIC
    sparsecore_access sparsecore_api_proto sparsecore_engine sparsecore_findings sparsecore_journal
    sparsecore_backup sparsecore_otlp_proto sparsecore_replication_proto sparsecore_store
    PkgConfig::prometheus
  PRIVATE
    sparsecore_health_proto ${CIVETWEB_LIBRARY} ${CIVETWEB_CPP_LIBRARY}
    ${GRPC_REFLECTION_LIBRARY} fmt::fmt spdlog::spdlog ZLIB::ZLIB)
# Each unit pays for gRPC's headers again, in the build and in clang-tidy, so there are only two.
set_target_properties(sparsecore_server PROPERTIES UNITY_BUILD_BATCH_SIZE 28)
if(SPARSECORE_SANITIZE MATCHES thread)
  target_sources(sparsecore_server PRIVATE rpc/tsan_hand_offs.cc)
  # Only gRPC's library calls it, so the linker has to be asked for it.
  target_link_options(sparsecore_server INTERFACE LINKER:--undefined=grpc_call_start_batch)
endif()

add_subdirectory(cli)
