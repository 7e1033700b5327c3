#ifndef SPARSECORE_LOADTEST_BENCHMARKS_WORKLOAD_H_
#define SPARSECORE_LOADTEST_BENCHMARKS_WORKLOAD_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/model/model.h"
#include "engine/tensor/triplet_tensor.h"
#include "trainer/data/example.h"

namespace sparsecore {

// A model, and events for it.
struct Workload {
  // The live model of `store` with the start of a labelled file. With no store, a model is trained
  // briefly on that file. Nothing here says how well it detects.
  static absl::StatusOr<Workload> FromFile(const std::string& path, const std::string& store);

  // The `large` preset, with made-up events that fill all 32 tokens. Its weights are random: speed
  // depends on how many are live, not on their values.
  static Workload Large(bool dense);

  // The events' features, `size` at a time.
  std::vector<TripletTensor> Batches(size_t size) const;

  // Writes the weights, the features and our logits into a folder, as plain arrays for a peer.
  absl::Status Export(const std::string& folder) const;

  std::shared_ptr<const Model> model;
  std::vector<Example> events;
};

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_BENCHMARKS_WORKLOAD_H_
