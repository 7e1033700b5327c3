#include "trainer/data/example_reader.h"

#include "engine/features/featuriser.h"

namespace sparsecore {

const Digest& ExampleReader::Read(const Example& example, const ParserSettings& parser) {
  Parse(example, parser);
  return DigestParsed();
}

Record& ExampleReader::Parse(const Example& example, const ParserSettings& parser) {
  if (!parser_.Parse(example.record, parser, event_, SenderHears::kNothing).ok()) {
    event_.fields.Clear();
  }
  return event_.fields;
}

const Digest& ExampleReader::DigestParsed() {
  digest_.Read(event_);
  return digest_;
}

const Tile& ExampleReader::TileOf(std::span<const Example* const> examples, const Model& model,
                                  const std::function<void(size_t, const Digest&)>& see) {
  batch_.Reset(model.features.channels);
  for (size_t i = 0; i < examples.size(); ++i) {
    Featurise(model.features, Read(*examples[i], model.parser), examples[i]->history, batch_);
    if (see) see(i, digest_);
  }
  return batch_.tiles().front();
}

}  // namespace sparsecore
