#ifndef SPARSECORE_TESTS_SUPPORT_RANDOM_NETWORK_H_
#define SPARSECORE_TESTS_SUPPORT_RANDOM_NETWORK_H_

#include <cstddef>
#include <span>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/forward.h"
#include "engine/model/weights.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// No size but the embedding's width is a multiple of the widest vector.
inline Shape TinyShape(size_t layers = 2, bool projects = true) {
  return {.channels = 300,
          .embedding_width = 16,
          .width = projects ? 24U : 16U,
          .layers = layers,
          .heads = projects ? 3U : 2U,
          .feed_forward = 40,
          .head_width = 8};
}

inline void FillRandomly(std::span<float> values, Random& random, double range = 1) {
  for (float& value : values) value = static_cast<float>(random.Uniform(-range, range));
}

inline std::vector<bool> RandomBits(size_t count, double density, Random& random) {
  std::vector<bool> bits(count);
  for (size_t i = 0; i < count; ++i) bits[i] = random.Chance(density);
  return bits;
}

inline BlockMatrix RandomMatrix(size_t outputs, size_t inputs, double density, Random& random,
                                double range = 1) {
  BlockMatrix matrix = BlockMatrix::Empty(outputs, inputs);
  matrix = matrix.Select(RandomBits(matrix.capacity(), density, random));
  FillRandomly(matrix.values, random, range);
  FillRandomly(matrix.bias, random, range);
  return matrix;
}

inline EmbeddingTable RandomTable(size_t channels, size_t width, double density, Random& random) {
  EmbeddingTable table =
      EmbeddingTable::Empty(channels, width).Select(RandomBits(channels, density, random));
  FillRandomly(std::span(table.values).subspan(width), random);
  return table;
}

inline Weights RandomWeights(const Shape& shape, double density, Random& random) {
  Weights weights{.shape = shape,
                  .embedding = RandomTable(shape.channels, shape.embedding_width, density, random),
                  .readout = Floats(shape.head_width + 1)};
  for (const MatrixSpec& spec : shape.Matrices()) {
    weights.matrices.push_back(RandomMatrix(spec.outputs, spec.inputs, density, random, 0.4));
  }
  FillRandomly(weights.readout, random);
  return weights;
}

// A grouped tile with an event for each of `lengths`, of that many tokens.
inline Tile RandomTile(const std::vector<size_t>& lengths, size_t channels, Random& random) {
  TripletTensor batch;
  batch.Reset(channels);
  for (const size_t tokens : lengths) {
    batch.AddEvent(tokens);
    for (size_t token = 0; token < tokens; ++token) {
      for (size_t left = 4 + random.Below(6); left > 0; --left) {
        const auto channel = static_cast<uint32_t>(random.Below(channels));
        batch.Add(token, channel, static_cast<float>(random.Uniform(0.1, 1)));
      }
    }
  }
  batch.Group();
  return batch.tiles().front();
}

inline std::vector<float> LogitsOf(const Kernels& kernels, const Weights& weights,
                                   const Tile& tile) {
  Activations arena;
  std::vector<float> logits(tile.events());
  Forward(kernels, weights, tile, arena, logits);
  return logits;
}

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_RANDOM_NETWORK_H_
