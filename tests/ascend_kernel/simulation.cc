// Runs our gather kernel's own source in Huawei's CPU simulation, on batches that the product has
// packed, against the CPU's reference. scripts/simulate_kernel.sh builds and runs it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "engine/backend/ascend/kernel/gather.h"
#include "engine/backend/ascend/model/padded_batch.h"
#include "engine/kernels/kernels.h"
#include "gtest/gtest.h"
#include "tests/support/random_network.h"

namespace sparsecore::ascend {

extern "C" GatherKernel SparseCoreGather1;

namespace {

constexpr size_t kChannels = 1000;

class GatherKernelTest : public testing::Test {
 protected:
  // Up to `most_features` in each token, and none in every fourth. A tile's are in any order.
  TripletTensor Ragged(size_t events, size_t most_tokens, size_t most_features) {
    TripletTensor batch;
    batch.Reset(kChannels);
    for (size_t event = 0; event < events; ++event) {
      const size_t tokens = event == 0 ? most_tokens : 1 + random_.Below(most_tokens);
      batch.AddEvent(tokens);
      for (size_t token = 0; token < tokens; ++token) {
        for (size_t left = random_.Chance(0.25) ? 0 : random_.Below(most_features + 1); left > 0;
             --left) {
          batch.Add(token, random_.Below(kChannels), static_cast<float>(random_.Uniform(-1, 1)));
        }
      }
    }
    for (Tile& tile : batch.tiles()) random_.Shuffle(tile.triplets);
    return batch;
  }

  static TripletTensor OneToken(size_t features, float value) {
    TripletTensor batch;
    batch.Reset(kChannels);
    batch.AddEvent(1);
    for (size_t feature = 0; feature < features; ++feature) {
      batch.Add(0, feature % kChannels, value);
    }
    return batch;
  }

  // Leaves the batch's shape in `shape_`. The output starts as NaN, and so does the row of pruned
  // channels, so that a place left unwritten or a row that is not skipped shows.
  std::vector<Half> RunKernel(Tiles tiles, const EmbeddingTable& table) {
    shape_ = BatchShape::For(BatchSize::Of(tiles), {kEventCounts.back(), kMaxTokens}).value();
    std::vector<std::byte> inputs(shape_.most_bytes());
    inputs.resize(PackTriplets(tiles, shape_, inputs.data()));
    inputs.shrink_to_fit();  // For AddressSanitizer.
    std::vector<uint32_t> slots(kChannels);
    for (size_t channel = 0; channel < kChannels; ++channel) slots[channel] = table.slots[channel];
    std::vector<Half> rows(table.values.size());
    std::ranges::transform(table.values, rows.begin(), ToHalf);
    std::fill_n(rows.begin(), table.width, ToHalf(NAN));
    std::vector<Half> out(shape_.rows() * table.width, ToHalf(NAN));
    const GatherArguments arguments = {inputs.data() + shape_.event_list(),
                                       inputs.data() + shape_.triplets(),
                                       slots.data(),
                                       rows.data(),
                                       out.data(),
                                       static_cast<uint32_t>(shape_.events),
                                       static_cast<uint32_t>(shape_.tokens),
                                       static_cast<uint32_t>(table.width)};
    SparseCoreGather1(&arguments, nullptr);
    return out;
  }

  // Each term is rounded to fp16 three times, by 0.0005 at most, and their sum once more.
  void ExpectTheReference(const std::vector<const Tile*>& tiles, const EmbeddingTable& table) {
    const std::vector<Half> out = RunKernel(tiles, table);
    std::vector<float> expected(out.size());
    std::vector<float> terms(shape_.rows());
    ForEachTriplet(tiles, shape_, [&](uint32_t row, const Triplet& triplet) {
      terms[row] += table.slots[triplet.channel] == EmbeddingTable::kPruned ? 0 : 1;
    });
    size_t index = 0;
    for (const Tile* tile : tiles) {
      PanelBuffer buffer;
      const Panel sums = buffer.Resize(tile->tokens(), table.width);
      ReferenceKernels().embed(*tile, table, sums);
      for (size_t event = 0; event < tile->events(); ++event, ++index) {
        for (size_t token = tile->starts[event]; token < tile->starts[event + 1]; ++token) {
          const size_t row = (token - tile->starts[event]) * shape_.events + index;
          std::copy_n(sums[token], table.width, &expected[row * table.width]);
        }
      }
    }
    for (size_t i = 0; i < out.size(); ++i) {
      const size_t row = i / table.width;
      ASSERT_NEAR(ToFloat(out[i]), expected[i],
                  1e-3 * (std::sqrt(terms[row]) + std::abs(expected[i])))
          << "event " << row % shape_.events << ", token " << row / shape_.events << ", column "
          << i % table.width;
    }
  }

  void ExpectTheReference(const TripletTensor& batch, const EmbeddingTable& table) {
    ExpectTheReference(AddressesOf(batch.tiles()), table);
  }

  Random random_{1};
  BatchShape shape_;
};

TEST_F(GatherKernelTest, RaggedBatchesOfSeveralCallersWithEmptyTokens) {
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<TripletTensor> callers(1 + random_.Below(5));
    std::vector<const Tile*> tiles;
    for (TripletTensor& batch : callers) {
      batch = Ragged(1 + random_.Below(60), 1 + random_.Below(kMaxTokens), random_.Below(20));
      for (const Tile& tile : batch.tiles()) tiles.push_back(&tile);
    }
    ExpectTheReference(tiles, RandomTable(kChannels, 64, random_.Uniform(), random_));
  }
}

TEST_F(GatherKernelTest, AllRowsPrunedOrNoFeatureAtAllGivesExactZeros) {
  ExpectTheReference(Ragged(21, 9, 12), EmbeddingTable::Empty(kChannels, 64));
  ExpectTheReference(Ragged(21, 9, 0), RandomTable(kChannels, 64, 1, random_));
}

TEST_F(GatherKernelTest, CountsAndWidthsOnEitherSideOfAGroupOf128) {
  for (const size_t width : {16, 112, 128, 144, 256, 1024}) {
    const EmbeddingTable table = RandomTable(kChannels, width, 1, random_);
    for (const size_t features : {1, 127, 128, 129, 255, 256, 257, 385}) {
      ExpectTheReference(OneToken(features, 0.7F), table);
    }
    ExpectTheReference(Ragged(7, 17, 9), table);
  }
}

TEST_F(GatherKernelTest, TheLargestShapeFilledToItsLastTriplet) {
  TripletTensor batch;
  batch.Reset(kChannels);
  for (int64_t event = 0; event < kEventCounts.back(); ++event) {
    batch.AddEvent(kMaxTokens);
    for (int64_t i = 0; i < kTripletsPerEvent; ++i) {
      batch.Add(random_.Below(kMaxTokens), random_.Below(kChannels),
                static_cast<float>(random_.Uniform(-1, 1)));
    }
  }
  ExpectTheReference(batch, RandomTable(kChannels, 64, 0.8, random_));
  EXPECT_EQ(shape_, (BatchShape{1024, 32}));
}

TEST_F(GatherKernelTest, ASumBeyondFp16IsInfinite) {
  EmbeddingTable table = RandomTable(kChannels, 16, 1, random_);
  std::ranges::fill(table.values, 1.0F);
  const TripletTensor batch = OneToken(3, 30'000);
  EXPECT_EQ(ToFloat(RunKernel(AddressesOf(batch.tiles()), table).front()), INFINITY);
}

}  // namespace
}  // namespace sparsecore::ascend
