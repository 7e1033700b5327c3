#ifndef SPARSECORE_TRAINER_DATA_SAMPLER_H_
#define SPARSECORE_TRAINER_DATA_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <span>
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
  Sampler(const Selection& examples, uint64_t seed) : Sampler({&examples, 1}, seed) {}

  // The same within each kind of log. Kinds too are drawn by the roots of their counts, so that a
  // busy log does not crowd out a quiet one. Not all are empty.
  Sampler(std::span<const Selection> kinds, uint64_t seed);

  struct Draw {
    const Example* example = nullptr;
    size_t kind = 0;
  };

  // A label's examples in a kind all come once before any comes again.
  Draw Next();

 private:
  struct Deck {
    Selection cards;
    size_t kind = 0;
    size_t dealt = 0;
    double share = 0;
    double share_end = 0;  // The shares of this deck and all before it.
  };

  void AddKind(const Selection& examples, size_t kind, double share);

  std::vector<Deck> decks_;
  Random random_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_SAMPLER_H_
