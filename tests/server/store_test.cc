#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/random.h"
#include "rocksdb/env.h"
#include "rocksdb/write_batch.h"
#include "server/store/model_store.h"
#include "tests/support/damage.h"
#include "tests/support/small_disk.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace sparsecore {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using testing::ElementsAre;
using Mode = Database::Mode;

std::string ModelBytes(uint64_t seed) {
  Random random(seed);
  std::string bytes(100'000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.Next());
  return bytes;
}

Memory MemoryOf(uint64_t seed) {
  Memory memory;
  for (int index = 0; index < 30; ++index) {
    Example example = {.attack = index % 2 == 0 ? "" : "scan"};
    example.record.Add("value", absl::StrCat(seed, "\xff", index));
    (index < 20 ? memory.replay : memory.guard).push_back(example);
  }
  return memory;
}

class StoreTest : public testing::Test {
 protected:
  absl::Status Open(Mode mode) {
    store_.reset();
    database_.reset();
    SC_ASSIGN_OR_RETURN(database_, Database::Open(path_, mode, env_.get()));
    store_ = std::make_unique<ModelStore>(*database_);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::ModelVersion> Add(uint64_t seed) {
    return store_->AddTrained({}, ModelBytes(seed), MemoryOf(seed), now_);
  }

  void CreateWithVersions(uint64_t count) {
    ASSERT_OK(Open(Mode::kCreate));
    for (uint64_t seed = 1; seed <= count; ++seed) ASSERT_OK(Add(seed));
  }

  void ExpectWhole(uint32_t version) {
    ASSERT_OK_AND_ASSIGN(const v1::ModelVersion info, store_->GetVersion(version));
    ASSERT_OK_AND_ASSIGN(const std::string model, store_->ReadModel(info));
    EXPECT_TRUE(model == ModelBytes(version));
    ASSERT_OK_AND_ASSIGN(const StoredMemory stored, ReadMemory(*database_, version));
    EXPECT_TRUE(stored.memory.replay == MemoryOf(version).replay);
    EXPECT_TRUE(stored.memory.guard == MemoryOf(version).guard);
  }

  uint32_t LiveVersion() { return store_->Live().value_or(v1::Activation()).version(); }

  const TempDir dir_;
  const std::string path_ = dir_.Path("parent/store");
  const absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  const std::shared_ptr<SmallDisk> disk_ = std::make_shared<SmallDisk>();
  const std::unique_ptr<rocksdb::Env> env_ = rocksdb::NewCompositeEnv(disk_);
  std::unique_ptr<Database> database_;
  std::unique_ptr<ModelStore> store_;
};

TEST_F(StoreTest, KeepsEachVersionWithItsOwnMemoryAcrossRestarts) {
  CreateWithVersions(2);
  ASSERT_OK(Open(Mode::kReadWrite));
  ExpectWhole(1);
  ExpectWhole(2);
  EXPECT_EQ(LiveVersion(), 2);
  EXPECT_EQ(store_->GetVersion(2)->created().seconds(), absl::ToUnixSeconds(now_));
}

TEST_F(StoreTest, ListsVersionsInNumericOrder) {
  CreateWithVersions(11);
  ASSERT_OK_AND_ASSIGN(const auto versions, store_->ListVersions());
  ASSERT_EQ(versions.size(), 11);
  for (size_t index = 0; index < 11; ++index) EXPECT_EQ(versions[index].version(), index + 1);
}

TEST_F(StoreTest, EachRollbackGoesOneFurtherBackAndAllAreRecorded) {
  CreateWithVersions(3);
  ASSERT_OK(store_->Activate(1, now_));
  ASSERT_OK(store_->Activate(1, now_));
  for (const uint32_t expected : {3, 2, 1}) {
    ASSERT_OK(store_->RollBack(now_));
    EXPECT_EQ(LiveVersion(), expected);
  }
  EXPECT_THAT(store_->RollBack(now_),
              FailsWith(StatusCode::kFailedPrecondition, "nothing to roll"));

  ASSERT_OK_AND_ASSIGN(const auto activations, store_->ListActivations());
  std::vector<uint32_t> versions;
  versions.reserve(activations.size());
  for (const v1::Activation& activation : activations) versions.push_back(activation.version());
  EXPECT_THAT(versions, ElementsAre(1, 2, 3, 1, 3, 2, 1));
}

TEST_F(StoreTest, RefusesToActivateAnUnknownVersion) {
  CreateWithVersions(1);
  EXPECT_THAT(store_->Activate(7, now_), FailsWith(StatusCode::kNotFound, "no version 7"));
  EXPECT_EQ(LiveVersion(), 1);
}

TEST_F(StoreTest, AHeldStoreRefusesWritersAndAdmitsReaders) {
  CreateWithVersions(1);
  EXPECT_THAT(Database::Open(path_, Mode::kCreate),
              FailsWith(StatusCode::kFailedPrecondition, "locked by another process"));
  ASSERT_OK_AND_ASSIGN(const auto reader, Database::Open(path_, Mode::kReadOnly));
  EXPECT_OK(ModelStore(*reader).GetVersion(1));
  ExpectWhole(1);
}

TEST_F(StoreTest, OpeningAMissingStoreMakesNothing) {
  for (const Mode mode : {Mode::kReadOnly, Mode::kReadWrite}) {
    EXPECT_THAT(Open(mode), FailsWith(StatusCode::kNotFound, "sparsecore train"));
  }
  EXPECT_TRUE(fs::is_empty(dir_.Path("")));
}

TEST_F(StoreTest, ANewStoreThatGetsNoModelIsRemovedWithItsNewParents) {
  for (const std::string& path : {path_, path_ + "/", dir_.Path("")}) {
    EXPECT_OK(Database::Open(path, Mode::kCreate));
    EXPECT_TRUE(fs::is_empty(dir_.Path(""))) << path;
  }
}

TEST_F(StoreTest, LeavesOtherPeoplesFilesAlone) {
  const std::string file = dir_.Write("notes.txt", "mine");
  EXPECT_THAT(Database::Open(dir_.Path(""), Mode::kCreate),
              FailsWith(StatusCode::kFailedPrecondition, "not a SparseCore store"));
  EXPECT_THAT(Database::Open(file, Mode::kCreate),
              FailsWith(StatusCode::kFailedPrecondition, "Not a directory"));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir_.Path("")), {}), 1);
}

TEST_F(StoreTest, RefusesALaterFormat) {
  CreateWithVersions(1);
  dir_.Write("parent/store/FORMAT", "sparsecore-store 2\n");
  EXPECT_THAT(Open(Mode::kCreate), FailsWith(StatusCode::kFailedPrecondition, "upgrade"));
  dir_.Write("parent/store/FORMAT", "sparsecore-store 1\n");
  ASSERT_OK(Open(Mode::kReadOnly));
  ExpectWhole(1);
}

TEST_F(StoreTest, NeverStartsAfreshOverADamagedStore) {
  CreateWithVersions(1);
  ASSERT_OK(Open(Mode::kReadOnly));
  fs::rename(path_ + "/CURRENT", dir_.Path("CURRENT"));
  EXPECT_THAT(Open(Mode::kCreate), FailsWith(StatusCode::kDataLoss, "restore a backup"));
  fs::rename(dir_.Path("CURRENT"), path_ + "/CURRENT");
  ASSERT_OK(Open(Mode::kReadWrite));
  ExpectWhole(1);
}

TEST_F(StoreTest, DamageToOneModelSparesTheRest) {
  const std::function<void(const fs::path&)> damages[] = {
      FlipMiddleByte, [](const fs::path& blob) { fs::resize_file(blob, 1000); },
      [](const fs::path& blob) { fs::remove(blob); }};
  CreateWithVersions(1);
  for (const auto& damage : damages) {
    ASSERT_OK_AND_ASSIGN(const v1::ModelVersion info, Add(9));
    damage(NewestBlob(path_));
    ASSERT_OK(Open(Mode::kReadWrite));
    EXPECT_THAT(store_->ReadModel(info), FailsWith(StatusCode::kDataLoss, "models rollback"));
    EXPECT_OK(store_->ListVersions());
    ASSERT_OK(store_->RollBack(now_));
    EXPECT_EQ(LiveVersion(), 1);
    ExpectWhole(1);
  }
}

TEST_F(StoreTest, TheChecksumCatchesAModelThatRocksDbFindsIntact) {
  CreateWithVersions(1);
  rocksdb::WriteBatch batch;
  batch.Put("model/0000000001", ModelBytes(2));
  ASSERT_OK(database_->Commit(batch));
  EXPECT_THAT(store_->ReadModel(*store_->GetVersion(1)),
              FailsWith(StatusCode::kDataLoss, "checksum"));
}

TEST_F(StoreTest, AVersionCutShortByAFullDiskLeavesNoTrace) {
  CreateWithVersions(1);
  for (const size_t room : {0, 100, 40'000, 100'500}) {
    disk_->room = room;
    EXPECT_THAT(Add(2), FailsWith(StatusCode::kResourceExhausted, "is full"));
    ASSERT_OK(Open(Mode::kReadOnly));
    ExpectWhole(1);

    disk_->room = SIZE_MAX;
    ASSERT_OK(Open(Mode::kReadWrite));
    EXPECT_EQ(store_->ListVersions()->size(), 1);
    EXPECT_EQ(LiveVersion(), 1);
  }
  ASSERT_OK(Add(2));
  ExpectWhole(2);
}

TEST_F(StoreTest, AFullDiskLeavesNoHalfMadeStore) {
  disk_->room = 0;
  EXPECT_THAT(Open(Mode::kCreate), FailsWith(StatusCode::kResourceExhausted, "is full"));
  EXPECT_TRUE(fs::is_empty(dir_.Path("")));
}

}  // namespace
}  // namespace sparsecore
