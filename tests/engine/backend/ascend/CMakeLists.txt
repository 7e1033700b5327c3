sparsecore_test(ascend_test
  SOURCES ../../../cann_double/misuse_test.cc faults_test.cc routes_test.cc scoring_test.cc
    training_test.cc work_queue_test.cc
  LINK sparsecore_simulator sparsecore_trainer cann_double ${CMAKE_DL_LIBS})
add_dependencies(ascend_test cann_double_libraries)
# An RPATH comes before LD_LIBRARY_PATH, so these find the double even where CANN is installed.
target_link_options(ascend_test PRIVATE -Wl,--disable-new-dtags)
