#include "trainer/data/example_reader.h"

#include "engine/features/featuriser.h"

namespace sparsecore {

const Digest& ExampleReader::Read(const Example& example, const ParserSettings& parser) {
  if (!parser_.Parse(example.record, parser, event_).ok()) event_.fields.Clear();
  digest_.Read(event_);
  return digest_;
}

const Tile& ExampleReader::TileOf(std::span<const Example* const> examples, const Model& model) {
  batch_.Reset(model.features.channels);
  for (const Example* example : examples) {
    Featurise(model.features, Read(*example, model.parser), example->history, batch_);
  }
  batch_.Group();
  return batch_.tiles().front();
}

}  // namespace sparsecore
