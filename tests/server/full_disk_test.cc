#include "tests/server/serving.h"

namespace sparsecore {
namespace {

class FullDiskTest : public ServingTest {
 protected:
  absl::Status SubmitFeedback(const std::string& scored_id) {
    grpc::ClientContext context;
    v1::SubmitFeedbackResponse response;
    const auto stream = admin_->SubmitFeedback(&context, &response);
    v1::SubmitFeedbackRequest request;
    v1::LabelledEvent& event = *request.add_events();
    event.set_scored_id(scored_id);
    event.set_label("scan");
    stream->WriteLast(request, {});
    return FromGrpc(stream->Finish());
  }

  std::vector<std::string> FeedbackIds() {
    std::vector<std::string> ids;
    const v1::ListFeedbackResponse listed = Admin(&v1::Admin::Stub::ListFeedback).value();
    for (const v1::Feedback& feedback : listed.feedback()) ids.push_back(feedback.scored_id());
    return ids;
  }
};

TEST_F(FullDiskTest, WritesFailClearlyScoringGoesOnAndWritesResumeWithRoom) {
  AddVersion(UntrainedModel(1));
  AddVersion(UntrainedModel(2, /*threshold=*/0));  // Every event is an alert to store.
  ASSERT_NO_FATAL_FAILURE(Start());
  const std::string before = ScoreOne().id();
  ASSERT_OK(SubmitFeedback(before));
  ASSERT_EQ(Admin(&v1::Admin::Stub::ListAlerts)->alerts_size(), 1);

  disk_->room = 30;  // The next write is cut short.
  const std::string during = ScoreOne().id();
  const auto is_full = FailsWith(absl::StatusCode::kResourceExhausted, "free some space");
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(SubmitFeedback(during), is_full);
    EXPECT_THAT(Activate(1), is_full);
    EXPECT_EQ(Score(records_).results_size(), records_.size());
    EXPECT_EQ(ScoreOne().model_version(), 2);
    EXPECT_THAT(FeedbackIds(), testing::ElementsAre(before));
  }

  disk_->room = SIZE_MAX;
  const std::string after = ScoreOne().id();
  ASSERT_OK(SubmitFeedback(after));
  ASSERT_OK(Activate(1));

  server_.reset();
  ASSERT_NO_FATAL_FAILURE(Start());
  EXPECT_EQ(ScoreOne().model_version(), 1);
  EXPECT_OK(SubmitFeedback(during)) << "an alert from while the disk was full is kept";
  EXPECT_THAT(FeedbackIds(), testing::ElementsAre(before, after, during));
}

TEST_F(FullDiskTest, TheServerStopsOnAFullDiskAndLosesNothingThatWasStored) {
  AddVersion(UntrainedModel(1, /*threshold=*/0));
  ASSERT_NO_FATAL_FAILURE(Start());
  const std::string stored = ScoreOne().id();
  ASSERT_OK(SubmitFeedback(stored));
  disk_->room = 30;
  Score(records_);
  server_.reset();

  disk_->room = SIZE_MAX;
  ASSERT_NO_FATAL_FAILURE(Start());
  EXPECT_THAT(FeedbackIds(), testing::ElementsAre(stored));
}

}  // namespace
}  // namespace sparsecore
