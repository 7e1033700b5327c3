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

// Cuts `examples` into a tile's worth at a time, and in parallel calls visit(those, the index of
// the first, worker).
template <typename Visit>
void ForEachTileOf(const Selection& examples, ThreadPool& pool, const Visit& visit) {
  const size_t tiles = (examples.size() + Tile::kMaxEvents - 1) / Tile::kMaxEvents;
  pool.For(tiles, [&](size_t task, size_t worker) {
    const size_t first = task * Tile::kMaxEvents;
    const size_t count = std::min(Tile::kMaxEvents, examples.size() - first);
    visit(std::span(examples).subspan(first, count), first, worker);
  });
}

// The same, with each featurised into a Tile.
template <typename Visit>
void ForEachTile(const Selection& examples, const Model& model, ThreadPool& pool,
                 const Visit& visit) {
  std::vector<ExampleReader> readers(pool.threads());
  ForEachTileOf(examples, pool, [&](auto some, size_t first, size_t worker) {
    visit(readers[worker].TileOf(some, model), first, worker);
  });
}

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_TILES_H_
