#ifndef SPARSECORE_TRAINER_DATA_SAMPLER_H_
#define SPARSECORE_TRAINER_DATA_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/base/random.h"
#include "trainer/data/example.h"

namespace sparsecore {

// Draws training examples so that rare things are seen often enough to be learnt. At 0.18% attacks
// most batches would hold none. Reweighting the loss instead would make the few that do violent.
class Sampler {
 public:
  // Attacks and normal traffic each get their natural share of the draws, or this if it is less.
  static constexpr double kLeastShare = 0.2;

  // Among attacks, each is drawn in proportion to the root of its count. `examples` is not empty.
  Sampler(const Selection& examples, uint64_t seed);

  // A label's examples all come once before any comes again.
  const Example& Next();

 private:
  struct Deck {
    Selection cards;
    size_t dealt = 0;
    double share_end = 0;  // The shares of this deck and all before it.
  };

  std::vector<Deck> decks_;
  Random random_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_SAMPLER_H_
