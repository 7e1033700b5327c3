add_executable(sparsecore-bench
  benchmarks/end_to_end.cc benchmarks/large_event.cc benchmarks/main.cc benchmarks/product.cc)
target_link_libraries(sparsecore-bench PRIVATE
  sparsecore_trainer sparsecore_simulator benchmark::benchmark)
add_subdirectory(learning)
