sparsecore_library(sparsecore_trainer
  SOURCES
    data/channel_counts.cc
    data/dataset.cc
    data/example.cc
    data/example_reader.cc
    data/sampler.cc
    data/selection.cc
    evaluation/evaluation.cc
    evaluation/score_examples.cc
    recipe.cc
    sparsify/pruning.cc
    sparsify/timetable.cc
    step/loss.cc
    step/network.cc
    step/optimiser.cc
    step/slice.cc
    step/training_step.cc
    thread_pool.cc
    train.cc
  PUBLIC sparsecore_engine Threads::Threads
  PRIVATE sparsecore_model_proto)
