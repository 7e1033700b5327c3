#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_BAGS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_BAGS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace sparsecore::ascend {

// What aclnnEmbeddingBag takes, on the host. See DeviceBags.
template <typename Weight>
struct Bags {
  // `for_each(add)` calls add(bag, id, weight) for each entry. It runs twice: to count, and then to
  // put each entry straight in its place.
  //
  // There must be room for at least one more entry in every bag, since the manual does not say what
  // an empty bag gives. What is left over holds zeros. It is shared out evenly, as the card gives
  // each core an equal number of bags.
  template <typename ForEach>
  void Fill(const ForEach& for_each) const {
    std::ranges::fill(offsets, 0);
    std::ranges::fill(ids, 0);
    std::ranges::fill(weights, Weight{});
    size_t spare = ids.size();
    for_each([&](size_t bag, int32_t /*id*/, Weight /*weight*/) {
      ++offsets[bag];
      --spare;
    });
    const size_t each = spare / offsets.size();
    const size_t with_one_more = spare % offsets.size();
    for (size_t bag = 0, start = 0; bag < offsets.size(); ++bag) {
      offsets[bag] += static_cast<int32_t>(start);  // Its last entry's end. It is filled backwards.
      start = offsets[bag] + each + (bag < with_one_more ? 1 : 0);
    }
    for_each([&](size_t bag, int32_t id, Weight weight) {
      const int32_t place = --offsets[bag];
      ids[place] = id;
      weights[place] = weight;
    });
  }

  std::span<int32_t> offsets;
  std::span<int32_t> ids;
  std::span<Weight> weights;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_BAGS_H_
