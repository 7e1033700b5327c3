add_executable(sparsecore-learning-bench
  data_set.cc
  full_trainings.cc
  leave_one_out.cc
  main.cc
  twenty_rounds.cc)
target_link_libraries(sparsecore-learning-bench
  PRIVATE sparsecore_trainer absl::flags absl::flags_parse absl::time)
