#ifndef SPARSECORE_TRAINER_DATA_TILES_H_
#define SPARSECORE_TRAINER_DATA_TILES_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "trainer/data/example.h"
#include "trainer/data/example_reader.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

// Featurises `examples` in parallel, calling visit(tile, index of its first example, worker).
template <typename Visit>
void ForEachTile(const Selection& examples, const Model& model, ThreadPool& pool,
                 const Visit& visit) {
  std::vector<ExampleReader> readers(pool.threads());
  const size_t tiles = (examples.size() + Tile::kMaxEvents - 1) / Tile::kMaxEvents;
  pool.For(tiles, [&](size_t task, size_t worker) {
    const size_t first = task * Tile::kMaxEvents;
    const size_t count = std::min(Tile::kMaxEvents, examples.size() - first);
    visit(readers[worker].TileOf(std::span(examples).subspan(first, count), model), first, worker);
  });
}

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_TILES_H_
