# One ctest entry, so that all of these share one training.
add_executable(e2e_test
  ascend_test.cc
  labels_test.cc
  operations_test.cc
  bad_input_test.cc command_line_test.cc crash_test.cc detection_test.cc grpc_test.cc
  learning_test.cc load_test.cc no_labels_test.cc pipeline_test.cc process.cc product.cc
  released_test.cc replica_test.cc traffic_test.cc)
target_link_libraries(e2e_test PRIVATE
  sparsecore_api_proto sparsecore_base sparsecore_load_figures nlohmann_json::nlohmann_json
  absl::time OpenSSL::Crypto PkgConfig::xxhash GTest::gmock GTest::gtest_main)
target_compile_definitions(e2e_test PRIVATE SPARSECORE_BINARY="$<TARGET_FILE:sparsecore>"
  SPARSECORE_LOAD_BINARY="$<TARGET_FILE:sparsecore-load>"
  SPARSECORE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(e2e_test PRIVATE -O0)
set_target_properties(e2e_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(e2e_test sparsecore sparsecore-load)
add_test(NAME EndToEnd COMMAND e2e_test)
# It is the longest, so it starts first.
set_tests_properties(EndToEnd PROPERTIES TIMEOUT 1800 COST 1000)

target_link_libraries(e2e_test PRIVATE sparsecore_health_proto)
target_compile_definitions(e2e_test PRIVATE SPARSECORE_CANN_DOUBLE="${PROJECT_BINARY_DIR}/cann-double")
add_dependencies(e2e_test cann_double_libraries)
# The server's tests again, on the CANN double. It is too slow for the one that needs 4,000 events
# scored within the grace period of a shutdown. It is too slow for whole jobs as well, so here it
# lacks an operator that they need, and they fall back to the CPU.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no-training "aclnnCastGetWorkspaceSize 561003\n")
add_test(NAME EndToEndOnAscend COMMAND e2e_test
  --gtest_filter=*.ScoresAreTheSame*:GrpcTest.*:LearningTest.*:TrafficTest.*:-*.SigtermLetsACallThatIsUnderWayFinish)
set_tests_properties(EndToEndOnAscend PROPERTIES TIMEOUT 1800 ENVIRONMENT
  "SPARSECORE_TEST_BACKEND=ascend;LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/cann-double;CANN_DOUBLE_FAULT_FILE=${CMAKE_CURRENT_BINARY_DIR}/no-training")
