sparsecore_library(sparsecore_store
  SOURCES
    store/activations.cc
    store/database.cc
    store/feedback_store.cc
    store/history_file.cc
    store/id_set.cc
    store/job_store.cc
    store/memories.cc
    store/mirror_store.cc
    store/model_store.cc
    store/records.cc
    store/retention.cc
    store/store_directory.cc
    store/survey_store.cc
    store/transaction.cc
  PUBLIC sparsecore_trainer sparsecore_version_proto absl::time
  PRIVATE PkgConfig::rocksdb)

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
    survey/surveyor.cc
    training/job_runner.cc
    training/round.cc
  PUBLIC
    sparsecore_access sparsecore_api_proto sparsecore_engine sparsecore_findings sparsecore_journal
    sparsecore_backup sparsecore_otlp_proto sparsecore_store PkgConfig::prometheus
  PRIVATE
    sparsecore_health_proto ${CIVETWEB_LIBRARY} ${CIVETWEB_CPP_LIBRARY}
    ${GRPC_REFLECTION_LIBRARY} fmt::fmt spdlog::spdlog ZLIB::ZLIB)
# Two units, not three.
set_target_properties(sparsecore_server PROPERTIES UNITY_BUILD_BATCH_SIZE 27)
add_subdirectory(replica)
add_subdirectory(shadow)

# What the command line shares with the load generator and the tests.
sparsecore_library(sparsecore_cli
  SOURCES
    cli/clients/channel.cc
    cli/command.cc
    cli/common_flags.cc
    cli/config_file.cc
    cli/demo/demo_tally.cc
    cli/output/console.cc
    cli/output/table.cc
  PUBLIC sparsecore_server
  PRIVATE absl::synchronization CLI11::CLI11 fmt::fmt PkgConfig::toml)

add_executable(sparsecore
  cli/clients/admin_client.cc
  cli/clients/feedback_upload.cc
  cli/clients/job_watch.cc
  cli/clients/score_client.cc
  cli/commands/alerts.cc
  cli/commands/backup.cc
  cli/commands/budget.cc
  cli/commands/demo.cc
  cli/commands/eval.cc
  cli/commands/feedback.cc
  cli/commands/findings.cc
  cli/commands/jobs.cc
  cli/commands/learn.cc
  cli/commands/models.cc
  cli/commands/mute.cc
  cli/commands/normal.cc
  cli/commands/parse.cc
  cli/commands/score.cc
  cli/commands/selftest.cc
  cli/commands/serve.cc
  cli/commands/shadow.cc
  cli/commands/simulate.cc
  cli/commands/train.cc
  cli/demo/plant_traffic.cc
  cli/demo/scratch_process.cc
  cli/eval/file_evaluation.cc
  cli/eval/html_report.cc
  cli/eval/svg_chart.cc
  cli/main.cc
  cli/output/backend_notes.cc
  cli/output/backup_output.cc
  cli/output/detection_output.cc
  cli/output/findings_output.cc
  cli/output/json_output.cc
  cli/output/progress_bar.cc
  cli/output/score_output.cc
  cli/output/score_summary.cc
  cli/output/terminal_output.cc
  cli/pipeline_flags.cc
  cli/selftest/agreement.cc
  cli/selftest/call_timing.cc
  cli/selftest/subject.cc
  cli/upkeep_flags.cc)
target_link_libraries(sparsecore PRIVATE
  sparsecore_cli sparsecore_simulator fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog)
# It runs once, and optimising CLI11 takes longer than compiling the rest of the commands.
set_source_files_properties(cli/command.cc PROPERTIES
  COMPILE_DEFINITIONS SPARSECORE_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0
  SKIP_UNITY_BUILD_INCLUSION ON)
