// The double is only worth having if it is strict. These make each mistake on purpose.

#include <dlfcn.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <thread>

#include "engine/backend/ascend/cann/half.h"
#include "engine/backend/ascend/cann/operators.h"
#include "tests/cann_double/control.h"
#include "tests/support/status_matchers.h"

namespace sparsecore::ascend {
namespace {

using cann::CopyKind;
using cann::DataType;

class CannDoubleTest : public testing::Test {
 protected:
  static constexpr size_t kBytes = 256;

  CannDoubleTest() {
    cann_double::TakeMisuses();
    context_ = NewContext();
    stream_ = Stream::Create(cann_, absl::Seconds(1)).value();
    pinned_ = Buffer::Pinned(cann_, kBytes).value();
    in_ = Buffer::OnDevice(cann_, kBytes).value();
    out_ = Buffer::OnDevice(cann_, kBytes).value();
    workspace_ = Buffer::OnDevice(cann_, 4096).value();
    std::memset(pinned_.data(), 0, kBytes);
    EXPECT_OK(Upload());
    EXPECT_OK(stream_->Synchronise());
  }

  ~CannDoubleTest() override {
    cann_.aclrtSetCurrentContext(context_.get());
    stream_->Abort();
    stream_.reset();
    EXPECT_THAT(cann_double::TakeMisuses(), testing::IsEmpty());
    cann_double::AbortOnMisuse();
  }

  Owned<void> NewContext() const {
    cann::Context context = nullptr;
    EXPECT_EQ(cann_.aclrtCreateContext(&context, 0), 0);
    return {context, cann_.aclrtDestroyContext};
  }

  absl::Status Upload() const {
    return stream_->Copy(in_.data(), pinned_.data(), kBytes, CopyKind::kToDevice);
  }

  // Its storage is `stored` elements.
  cann::Tensor* View(void* data, const Dims& dims = {2, 4}, DataType type = DataType::kHalf,
                     int64_t stored = 8) {
    const Dims strides = dims.size() == 2 ? Dims{dims[1], 1} : Dims{1};
    cann::Tensor* tensor = cann_.aclCreateTensor(dims.data(), dims.size(), type, strides.data(), 0,
                                                 cann::Format::kNd, &stored, 1, data);
    if (tensor != nullptr) views_.emplace_back(tensor, cann_.aclDestroyTensor);
    return tensor;
  }

  // The two calls of a softmax. The first keeps what the second needs.
  cann::Code Prepare(const cann::Tensor* in, cann::Tensor* out) {
    return cann_.aclnnSoftmaxGetWorkspaceSize(in, -1, out, &size_, &executor_);
  }
  cann::Code Prepare() { return Prepare(View(in_.data()), View(out_.data())); }
  cann::Code Enqueue() const {
    return cann_.aclnnSoftmax(workspace_.data(), size_, executor_, stream_->handle());
  }

  static void ExpectRejected(bool failed, const std::string& why) {
    EXPECT_TRUE(failed);
    EXPECT_THAT(cann_double::TakeMisuses(), testing::ElementsAre(testing::HasSubstr(why)));
  }

  Half& PinnedAt(size_t index) const { return reinterpret_cast<Half*>(pinned_.data())[index]; }

  const cann::Library& cann_ = *cann::Library::Get().value();
  const std::unique_ptr<OpenDevice> device_ = OpenDevice::Open(cann_, 0).value();
  Owned<void> context_{nullptr, nullptr};
  std::optional<Stream> stream_;
  Buffer pinned_;
  Buffer in_;  // Zeros.
  Buffer out_;
  Buffer workspace_;
  std::vector<Owned<const cann::Tensor>> views_;
  uint64_t size_ = 0;
  cann::Executor* executor_ = nullptr;
};

TEST_F(CannDoubleTest, DoesNothingUntilTheStreamIsSynchronisedAndRoundsToFp16) {
  ASSERT_EQ(Prepare(View(in_.data(), {2, 3}), View(out_.data(), {2, 3})), 0);
  ASSERT_EQ(Enqueue(), 0);
  ASSERT_OK(stream_->Copy(pinned_.data(), out_.data(), kBytes, CopyKind::kToHost));
  EXPECT_TRUE(std::isnan(ToFloat(PinnedAt(0))));
  ASSERT_OK(stream_->Synchronise());
  EXPECT_EQ(ToFloat(PinnedAt(5)), 0.333251953125F);
  EXPECT_TRUE(std::isnan(ToFloat(PinnedAt(6)))) << "new memory is poisoned";
}

TEST_F(CannDoubleTest, RejectsReadingWhatNothingWrote) {
  ASSERT_EQ(Prepare(View(out_.data()), View(in_.data())), 0);
  ASSERT_EQ(Enqueue(), 0);
  ExpectRejected(!stream_->Synchronise().ok(), "nothing has written");
}

TEST_F(CannDoubleTest, RejectsAnExecutorThatIsReusedOrAnotherOperatorsOrLostItsArguments) {
  ASSERT_EQ(Prepare(), 0);
  ASSERT_EQ(Enqueue(), 0);
  ExpectRejected(Enqueue() != 0, "already run");
  ASSERT_EQ(Prepare(), 0);
  ExpectRejected(cann_.aclnnRelu(nullptr, 0, executor_, stream_->handle()) != 0,
                 "another operator");
  ASSERT_EQ(Prepare(), 0);
  views_.clear();
  ExpectRejected(Enqueue() != 0, "destroyed between");
}

TEST_F(CannDoubleTest, RejectsAShortWorkspaceWhetherOrNotItsSizeIsAdmitted) {
  ASSERT_EQ(Prepare(), 0);
  --size_;
  ExpectRejected(Enqueue() != 0, "short workspace");
  ASSERT_EQ(Prepare(), 0);
  workspace_ = Buffer::OnDevice(cann_, size_ - 1).value();
  ExpectRejected(Enqueue() != 0, "past the end");
}

TEST_F(CannDoubleTest, RejectsHostMemoryOnTheDeviceAndTheReverse) {
  alignas(64) std::byte plain[kBytes] = {};
  ExpectRejected(Prepare(View(plain), View(out_.data())) != 0, "host pointer");
  ExpectRejected(Prepare(View(pinned_.data()), View(out_.data())) != 0, "host pointer");
  ExpectRejected(!stream_->Copy(in_.data(), plain, kBytes, CopyKind::kToDevice).ok(), "not pinned");
  ExpectRejected(!stream_->Copy(in_.data(), out_.data(), kBytes, CopyKind::kToHost).ok(),
                 "not pinned");
  ExpectRejected(cann_.aclrtFree(pinned_.data()) != 0, "not of that kind");
}

TEST_F(CannDoubleTest, RejectsAViewOutOfRangeOrMisaligned) {
  ExpectRejected(View(in_.data(), {3, 3}) == nullptr, "storage's range");
  ExpectRejected(Prepare(View(in_.data(), {129}, DataType::kHalf, 129), View(out_.data())) != 0,
                 "past the end");
  ExpectRejected(Prepare(View(in_.data() + 2), View(out_.data())) != 0, "misaligned");
  ExpectRejected(!stream_->Copy(in_.data() + 32, pinned_.data(), 8, CopyKind::kToDevice).ok(),
                 "misaligned");
  ExpectRejected(!Buffer::OnDevice(cann_, 0).ok(), "no bytes");
}

TEST_F(CannDoubleTest, RejectsAnIdOutOfRange) {
  for (const int32_t id : {1, 2, -1}) {
    std::memcpy(pinned_.data() + 64, &id, sizeof(id));
    ASSERT_OK(Upload());
    Scratch scratch;
    Operators(*stream_, scratch)
        .Rows({in_.data(), {2, 4}}, {in_.data() + 64, {1}, DataType::kInt32});
    if (id == 1) {
      EXPECT_OK(stream_->Synchronise());
    } else {
      ExpectRejected(!stream_->Synchronise().ok(), "id out of range");
    }
  }
}

TEST_F(CannDoubleTest, RejectsAWrongRankTypeOrShapeANullAndAnOverlap) {
  const auto product = cann_.aclnnBatchMatMulGetWorkspaceSize;
  ExpectRejected(product(View(in_.data()), View(in_.data(), {4, 2}), View(out_.data(), {2, 2}), 0,
                         &size_, &executor_) != 0,
                 "wrong rank");
  ExpectRejected(Prepare(View(in_.data(), {2, 4}, DataType::kInt32), View(out_.data())) != 0,
                 "wrong type");
  ExpectRejected(Prepare(View(in_.data()), View(out_.data(), {4, 2})) != 0, "do not match");
  ExpectRejected(Prepare(nullptr, View(out_.data())) == 161001, "null");
  ASSERT_EQ(Prepare(View(in_.data()), View(in_.data())), 0);
  ExpectRejected(Enqueue() != 0, "overlaps");
}

TEST_F(CannDoubleTest, RejectsAMissingOrWrongContext) {
  std::thread([&] { ExpectRejected(Prepare() == 107002, "no context"); }).join();
  const Owned<void> other = NewContext();
  ASSERT_EQ(Prepare(), 0);
  ExpectRejected(Enqueue() == 107003, "another context");
}

TEST_F(CannDoubleTest, RejectsTheMemoryOfAnotherCard) {
  cann_double::SetCards(2);
  cann::Context context = nullptr;
  ASSERT_EQ(cann_.aclrtSetDevice(1), 0);
  ASSERT_EQ(cann_.aclrtCreateContext(&context, 1), 0);
  ExpectRejected(Prepare() != 0, "another card");
  cann_.aclrtDestroyContext(context);
  cann_.aclrtResetDevice(1);
  cann_double::SetCards(1);
}

TEST_F(CannDoubleTest, RejectsUseAfterFreeAndFreeingTwice) {
  std::byte* const gone = in_.data();
  in_ = Buffer::OnDevice(cann_, kBytes).value();
  ExpectRejected(Prepare(View(gone), View(out_.data())) != 0, "has been freed");
  ExpectRejected(cann_.aclrtFree(gone) != 0, "not allocated");
  const cann::Tensor* const destroyed = View(in_.data());
  views_.clear();
  ExpectRejected(Prepare(destroyed, View(out_.data())) != 0, "destroyed");
}

TEST_F(CannDoubleTest, RejectsTouchingWhatIsInFlight) {
  ASSERT_OK(Upload());
  ExpectRejected(cann_.aclrtFree(in_.data()) != 0, "in flight");
  ExpectRejected(cann_.aclrtFreeHost(pinned_.data()) != 0, "in flight");
  const Stream other = Stream::Create(cann_, absl::Seconds(1)).value();
  ASSERT_EQ(Prepare(), 0);
  ExpectRejected(cann_.aclnnSoftmax(workspace_.data(), size_, executor_, other.handle()) != 0,
                 "another stream");
  PinnedAt(0) = ToHalf(1);
  ExpectRejected(!stream_->Synchronise().ok(), "changed while");
}

TEST_F(CannDoubleTest, ATimeOutLeavesItsWorkInFlightAndTheCardFailing) {
  ASSERT_OK(Upload());
  cann_double::Inject({"aclrtSynchronizeStreamWithTimeout", 507046});
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(stream_->Synchronise(), FailsWith(absl::StatusCode::kUnavailable, "507046"));
  }
  ExpectRejected(cann_.aclrtFree(in_.data()) != 0, "in flight");
}

TEST_F(CannDoubleTest, RejectsWhatWouldLeaveAHungKernelRunning) {
  ASSERT_EQ(cann_.aclrtSetOpExecuteTimeOut(0), 0);
  ASSERT_EQ(Prepare(), 0);
  ExpectRejected(Enqueue() != 0, "hang for minutes");
  ASSERT_EQ(cann_.aclrtSetOpExecuteTimeOut(OpenDevice::kKernelSeconds), 0);
  ASSERT_OK(Upload());
  cann_double::Inject({"aclrtSynchronizeStreamWithTimeout", 507046});
  ASSERT_FALSE(stream_->Synchronise().ok());
  ExpectRejected(cann_.aclrtDestroyStreamForce(stream_->handle()) != 0, "never ends");
}

TEST_F(CannDoubleTest, RejectsAWaitDuringACaptureAndAGraphWhoseMemoryIsGone) {
  ExpectRejected(!Graph::Capture(*stream_, [&] { return stream_->Synchronise(); }).ok(),
                 "during a capture");
  ASSERT_EQ(Prepare(), 0);
  ASSERT_OK_AND_ASSIGN(const Graph graph,
                       Graph::Capture(*stream_, [&] { return cann_.Check(Enqueue(), ""); }));
  out_ = Buffer();
  ExpectRejected(!graph.Launch(*stream_).ok(), "has been freed");
}

TEST_F(CannDoubleTest, RejectsLeaks) {
  ExpectRejected(cann_.aclrtDestroyContext(context_.get()) != 0, "a leak");
  ExpectRejected(cann_.aclrtResetDevice(0) != 0, "a leak");
  ExpectRejected(cann_.aclFinalize() != 0, "a leak");
  EXPECT_EQ(cann_.aclInit(nullptr), 100002);
}

TEST(CannDoubleDeathTest, AbortsOnAMisuseUnlessATestExpectsIt) {
  const cann::Library& cann = *cann::Library::Get().value();
  const int64_t value = 1;
  EXPECT_DEATH((cann.aclCreateIntArray(&value, 1), cann.aclFinalize()), "a leak");
  EXPECT_DEATH((dlopen("libopapi.so", RTLD_LAZY), cann.aclFinalize()), "mixed");
  EXPECT_DEATH((cann.aclFinalize(), cann.aclInit(nullptr)), "has been finalised");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the child has one thread.
  EXPECT_DEATH(std::exit(0), "without aclFinalize");
}

}  // namespace
}  // namespace sparsecore::ascend
