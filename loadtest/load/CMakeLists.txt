sparsecore_library(sparsecore_load_figures
  SOURCES latencies.cc rate_search.cc tally.cc
  PUBLIC absl::status)

add_executable(sparsecore-load churn.cc generator.cc main.cc report.cc requests.cc sender.cc)
target_link_libraries(sparsecore-load PRIVATE
  sparsecore_cli sparsecore_load_figures nlohmann_json::nlohmann_json)
