add_subdirectory(load)
if(NOT SPARSECORE_TESTS)
  return()
endif()

find_package(benchmark REQUIRED)
add_executable(sparsecore-bench
  benchmarks/ascend_host.cc
  benchmarks/main.cc
  benchmarks/peak.cc
  benchmarks/product.cc
  benchmarks/scoring.cc
  benchmarks/training.cc
  benchmarks/workload.cc)
target_link_libraries(sparsecore-bench PRIVATE
  sparsecore_server benchmark::benchmark hwy::hwy spdlog::spdlog)
# Highway includes it again for each instruction set.
set_source_files_properties(benchmarks/peak.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_subdirectory(learning)
