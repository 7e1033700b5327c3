# What the command line shares with the load generator and the tests.
sparsecore_library(sparsecore_cli
  SOURCES
    demo/demo_tally.cc eval/file_findings.cc eval/operator_view.cc flags/command.cc
    flags/common_flags.cc flags/config_file.cc flags/filter_flags.cc
    output/console.cc output/format.cc output/notes.cc
  PUBLIC sparsecore_server
  PRIVATE absl::synchronization CLI11::CLI11 fmt::fmt PkgConfig::toml)

add_executable(sparsecore
  clients/admin_client.cc clients/feedback_upload.cc clients/job_watch.cc clients/score_client.cc
  commands/backup.cc commands/budget.cc commands/demo.cc commands/eval.cc commands/feedback.cc
  commands/findings.cc commands/jobs.cc commands/models.cc commands/parse.cc commands/score.cc
  commands/selftest.cc commands/serve.cc commands/simulate.cc commands/train.cc
  demo/plant_traffic.cc demo/scratch_process.cc eval/file_evaluation.cc eval/html_report.cc
  eval/print_findings.cc main.cc
  output/alert_output.cc output/backup_output.cc output/detection_output.cc
  output/evaluation_output.cc output/json.cc output/learning_output.cc output/model_output.cc
  output/score_output.cc output/triage_output.cc selftest/measurements.cc selftest/speed.cc
  selftest/subject.cc)
target_link_libraries(sparsecore PRIVATE
  sparsecore_cli sparsecore_simulator fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog)

# It runs once, and optimising CLI11 takes longer than compiling the rest of the commands.
set_source_files_properties(flags/command.cc PROPERTIES
  COMPILE_DEFINITIONS SPARSECORE_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0
  SKIP_UNITY_BUILD_INCLUSION ON)
