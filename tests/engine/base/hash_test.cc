#include "engine/base/hash.h"

#include "engine/base/random.h"
#include "gtest/gtest.h"

namespace sparsecore {
namespace {

// Stored models depend on all of these. They were computed apart from this code and from libxxhash,
// with arbitrary-precision integers.

TEST(HashTest, BytesHaveTheirXxh3Values) {
  EXPECT_EQ(HashBytes(""), 0x2d06800538d394c2U);
  EXPECT_EQ(HashBytes("登录失败"), 0x6f270be16a286ab1U);
  EXPECT_EQ(HashBytes("🔥"), 0x29016c25a1a45d5dU);
  EXPECT_EQ(HashBytes("\xff\xfe"), 0x56e8c7c3d388c786U);
  EXPECT_EQ(HashBytes("pump 3 pressure high"), 0xd597599de4f173c0U);
}

TEST(HashTest, CombinationsArePinned) {
  EXPECT_EQ(Combine(0, 0), 0xd67411c5c06e57a5U);
  EXPECT_EQ(Combine(1, 2, 3), 0x146337e6b9c1be00U);
  EXPECT_EQ(Combine(7, -2), 0xba542a789551df20U);
}

TEST(HashTest, ASeedsDrawsArePinned) { EXPECT_EQ(Random(1).Next(), 0xf2ed4f35c7e39c87U); }

}  // namespace
}  // namespace sparsecore
