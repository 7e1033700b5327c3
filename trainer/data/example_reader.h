#ifndef SPARSECORE_TRAINER_DATA_EXAMPLE_READER_H_
#define SPARSECORE_TRAINER_DATA_EXAMPLE_READER_H_

#include <functional>
#include <span>

#include "engine/events/event_parser.h"
#include "engine/features/digest.h"
#include "engine/model/model.h"
#include "engine/tensor/triplet_tensor.h"
#include "trainer/data/example.h"

namespace sparsecore {

// Parses and featurises examples, exactly as scoring does. That is cheap beside a training step, so
// it is done afresh each time and no triplets are kept. Not thread-safe.
class ExampleReader {
 public:
  // Valid until the next call. A record that `parser` refuses has no fields.
  const Digest& Read(const Example& example, const ParserSettings& parser);

  // The same in two steps, between which the fields may be changed.
  Record& Parse(const Example& example, const ParserSettings& parser);
  const Digest& DigestParsed();

  // The features of up to Tile::kMaxEvents examples. Valid until the next call.
  // `see`, if given, is shown each one's digest.
  const Tile& TileOf(std::span<const Example* const> examples, const Model& model,
                     const std::function<void(size_t index, const Digest&)>& see = {});

 private:
  EventParser parser_;
  Event event_;
  Digest digest_;
  TripletTensor batch_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_EXAMPLE_READER_H_
