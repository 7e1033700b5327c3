sparsecore_library(sparsecore_simulator
  SOURCES controller_episodes.cc equipment.cc network_episodes.cc plant.cc text_episodes.cc
  PUBLIC sparsecore_base
  PRIVATE sparsecore_events absl::time)
