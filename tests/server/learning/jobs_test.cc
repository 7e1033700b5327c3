#include <sched.h>
#include <sys/resource.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <future>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "server/models/version_info.h"
#include "tests/server/learning/learning_fixture.h"

namespace sparsecore {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

class JobsTest : public LearningFixture {
 protected:
  // Returns once a job is in the middle of a training that lasts until it is told to stop.
  uint32_t StartEndlessJob() {
    meanwhile_ = [this](const LearnOptions& /*options*/, const ProgressCallback& progress) {
      progress({.step = 1, .steps = 4});
      training_.set_value();
      EXPECT_TRUE(Eventually([&] { return !progress({.step = 1, .steps = 4}); }));
      return absl::CancelledError("stopped");
    };
    const uint32_t id = jobs_->Enqueue({}).value().id();
    training_.get_future().wait();
    return id;
  }

  void During(std::function<absl::Status()> action) {
    meanwhile_ = [action = std::move(action)](const LearnOptions&, const ProgressCallback&) {
      return action();
    };
  }

  void TearDown() override { jobs_.reset(); }

  std::promise<void> training_;
};

TEST_F(JobsTest, ACandidateThatPassesGoesLiveWithAllThatIsKnownOfIt) {
  EXPECT_EQ(Teach("a").state(), v1::Job::PROMOTED);
  EXPECT_EQ(Live(), 2);
  Restart();
  EXPECT_EQ(Ended().version(), 2);
  ASSERT_OK_AND_ASSIGN(const v1::ModelVersion info, store().GetVersion(2));
  EXPECT_EQ(info.parent(), 1);
  EXPECT_TRUE(info.verdict().accepted());
  EXPECT_THAT(info.changed().revived_rows(), ElementsAre(7));
  EXPECT_EQ(info.replay_events(), kReplayed);
  EXPECT_THAT(States().learnt, ElementsAre(1));
  EXPECT_THAT(Remembered(2), ElementsAre(1));
  EXPECT_THAT(Remembered(1), ElementsAre());
}

TEST_F(JobsTest, AFullTrainingKeepsItsParentsDefenceAndSchedule) {
  v1::ModelVersion info;
  info.mutable_training()->set_defence("none");
  info.mutable_training()->set_schedule("linear");
  Train(info);
  Restart();
  LearnOptions given;
  meanwhile_ = [&given](const LearnOptions& options, const ProgressCallback&) {
    given = options;
    return absl::OkStatus();
  };
  v1::JobOptions full;
  full.set_full(true);
  RunJob(full);
  EXPECT_EQ(given.defence, Defence::kNone);
  EXPECT_EQ(given.schedule, Schedule::kLinear);
}

TEST_F(JobsTest, RefusedFeedbackStaysOutOfLaterRoundsUntilItIsGivenAgain) {
  verdict_ = Verdict::Cause::kFalseAlerts;
  const v1::Job refused = Teach("bad");
  EXPECT_EQ(refused.state(), v1::Job::REFUSED);
  EXPECT_EQ(refused.verdict().cause(), v1::Verdict::FALSE_ALERTS);
  EXPECT_EQ(Live(), 1);
  EXPECT_THAT(jobs_->Enqueue({}), FailsWith(StatusCode::kFailedPrecondition, "nothing to learn"));

  verdict_ = Verdict::Cause::kAccepted;
  EXPECT_THAT(Remembered(Teach("good").version()), ElementsAre(2));
  EXPECT_THAT(States().set_aside, ElementsAre(1));
  EXPECT_THAT(Remembered(Teach("bad").version()), ElementsAre(1, 2));
}

TEST_F(JobsTest, ARefusedCandidateCanBeActivatedButNotApproved) {
  verdict_ = Verdict::Cause::kOldAttackLost;
  Teach("a");
  EXPECT_THAT(registry_->Approve(2), FailsWith(StatusCode::kFailedPrecondition, "not waiting"));
  ASSERT_OK(registry_->Activate(2));
  EXPECT_THAT(States().learnt, ElementsAre(1));
  EXPECT_THAT(Remembered(Live()), ElementsAre(1));
}

TEST_F(JobsTest, AJobOnGivenFeedbackLeavesTheRestPending) {
  Give("a");
  ASSERT_OK(jobs_->Enqueue({}, IdSet({Give("b")})));
  EXPECT_EQ(Ended().feedback_events(), 1);
  EXPECT_THAT(States().pending, ElementsAre(1));
}

TEST_F(JobsTest, FeedbackThatArrivesDuringAJobWaitsForTheNext) {
  During([&] { return Give("late"), absl::OkStatus(); });
  Teach("early");
  EXPECT_THAT(States().learnt, ElementsAre(1));
  EXPECT_THAT(States().pending, ElementsAre(2));
}

TEST_F(JobsTest, ACandidateNeverReplacesAVersionThatItWasNotJudgedAgainst) {
  Teach("a");
  During([&] {
    SC_RETURN_IF_ERROR(registry_->RollBack().status());
    EXPECT_THAT(registry_->Delete(2), FailsWith(StatusCode::kFailedPrecondition, "in use"));
    return absl::OkStatus();
  });
  EXPECT_EQ(Teach("b").state(), v1::Job::OUTDATED);
  EXPECT_EQ(Live(), 1);
  EXPECT_THAT(States().pending, ElementsAre(2));
}

TEST_F(JobsTest, ApprovalOutlastsARestart) {
  options_.needs_approval = true;
  Restart();
  EXPECT_EQ(Teach("a").state(), v1::Job::AWAITING_APPROVAL);
  Restart();
  EXPECT_EQ(Live(), 1);
  EXPECT_THAT(States().awaiting, ElementsAre(1));
  ASSERT_OK(registry_->Approve(2));
  EXPECT_EQ(Live(), 2);
  EXPECT_THAT(States().pending, ElementsAre());
}

TEST_F(JobsTest, DeletingAWaitingCandidateSetsItsFeedbackAside) {
  options_.needs_approval = true;
  Restart();
  ASSERT_OK(registry_->Delete(Teach("a").version()));
  EXPECT_THAT(States().set_aside, ElementsAre(1));
}

TEST_F(JobsTest, WithdrawalKeepsAWaitingCandidateFromBeingApproved) {
  options_.needs_approval = true;
  Restart();
  Give("a");
  Teach("b");
  ASSERT_OK(feedback().Withdraw(IdSet({1})));
  EXPECT_THAT(registry_->Approve(2), FailsWith(StatusCode::kFailedPrecondition, "withdrawn"));
  EXPECT_THAT(Remembered(RunJob().version()), ElementsAre(2));
}

TEST_F(JobsTest, AJobStoresNothingOnceFeedbackThatItUsesIsWithdrawn) {
  Teach("in its memory");
  for (const uint64_t id : {1, 2}) {
    During([this, id] { return feedback().Withdraw(IdSet({id})).status(); });
    const v1::Job job = Teach("of its round");
    EXPECT_EQ(job.state(), v1::Job::CANCELLED);
    EXPECT_THAT(job.message(), HasSubstr(absl::StrCat("feedback ", id, " was withdrawn")));
    EXPECT_THAT(Versions(), ElementsAre(1, 2));
  }
}

TEST_F(JobsTest, WithdrawalStopsATrainingEarly) {
  const IdSet ids({Give("a")});
  StartEndlessJob();
  jobs_->NoteWithdrawn(ids);
  EXPECT_EQ(Ended().state(), v1::Job::CANCELLED);
}

TEST_F(JobsTest, CancelsQueuedAndRunningJobs) {
  Give("a");
  const uint32_t running = StartEndlessJob();
  EXPECT_EQ(MetricOf(*jobs_, "job_progress_ratio"), 0.25);
  for (size_t job = 0; job < JobRunner::kMaxQueued; ++job) ASSERT_OK(jobs_->Enqueue({}));
  EXPECT_THAT(jobs_->Enqueue({}), FailsWith(StatusCode::kFailedPrecondition, "are queued"));
  for (uint32_t id = running + JobRunner::kMaxQueued; id >= running; --id) {
    EXPECT_EQ(jobs_->Cancel(id).value().state(), v1::Job::CANCELLED);
  }
  EXPECT_THAT(jobs_->Cancel(0), FailsWith(StatusCode::kFailedPrecondition, "no job is running"));
  EXPECT_THAT(jobs_->Cancel(99), FailsWith(StatusCode::kNotFound, "no job 99"));
  EXPECT_THAT(States().pending, ElementsAre(1));
}

TEST_F(JobsTest, StoppingInterruptsAJob) {
  Give("a");
  StartEndlessJob();
  Restart();
  EXPECT_EQ(Ended().state(), v1::Job::INTERRUPTED);
  EXPECT_THAT(States().pending, ElementsAre(1));
}

TEST_F(JobsTest, AJobThatACrashLeftRunningIsRecordedAsInterrupted) {
  v1::Job job;
  job.set_id(4);
  job.set_state(v1::Job::RUNNING);
  ASSERT_OK(JobStore(*database_).Save(job));
  Restart();
  EXPECT_EQ(JobStore(*database_).List()->back().state(), v1::Job::INTERRUPTED);
  EXPECT_EQ(Teach("a").id(), 5);
}

TEST_F(JobsTest, AFailedJobSaysWhyAndChangesNothing) {
  During([] { return absl::InternalError("out of luck"); });
  const v1::Job job = Teach("a");
  EXPECT_EQ(job.state(), v1::Job::FAILED);
  EXPECT_EQ(job.message(), "out of luck");
  EXPECT_THAT(Versions(), ElementsAre(1));
  EXPECT_THAT(States().pending, ElementsAre(1));
}

TEST_F(JobsTest, StartsByItselfOnceEnoughIsPending) {
  During([&] { return training_.set_value(), absl::OkStatus(); });
  Give("a");
  options_.start_after = 2;
  Restart();
  Give("b");
  jobs_->NoteNewFeedback();
  training_.get_future().wait();
  const v1::Job job = Ended(1);
  EXPECT_TRUE(job.automatic());
  EXPECT_EQ(job.feedback_events(), 2);
}

TEST_F(JobsTest, TrainsAtLowPriorityWithTheJobsLimitsOverTheServers) {
  options_.round = {.threads = 3, .give_way = true};
  options_.round.gate.set_least_caught(0.1);
  options_.round.gate.set_least_quiet(0.2);
  Restart();
  LearnOptions seen;
  int policy = SCHED_OTHER;
  int niceness = 0;
  meanwhile_ = [&](const LearnOptions& options, const ProgressCallback& /*progress*/) {
    seen = options;
    policy = sched_getscheduler(0);
    niceness = getpriority(PRIO_PROCESS, 0);
    return absl::OkStatus();
  };
  Give("a");
  v1::JobOptions job;
  job.mutable_gate()->set_least_quiet(0.3);
  RunJob(job);
  EXPECT_EQ(policy, SCHED_BATCH);
  EXPECT_GT(niceness, getpriority(PRIO_PROCESS, 0));
  EXPECT_EQ(seen.threads, 3);
  EXPECT_EQ(seen.gate.least_caught, 0.1);
  EXPECT_EQ(seen.gate.least_quiet, 0.3);
  EXPECT_EQ(seen.gate.recall_loss, GateLimits().recall_loss);

  job.mutable_gate()->set_recall_loss(NAN);
  EXPECT_THAT(jobs_->Enqueue(job), FailsWith(StatusCode::kInvalidArgument, "recall_loss"));
}

TEST_F(JobsTest, TheGateJudgesByTheStoresBudget) {
  ASSERT_OK(registry_->SetBudget(ToProto(AlertBudget{.total = 250})));
  AlertBudget given;
  meanwhile_ = [&](const LearnOptions& options, const ProgressCallback& /*progress*/) {
    given = options.budget;
    return absl::OkStatus();
  };
  Teach("a");
  EXPECT_EQ(given.total, 250);
}

}  // namespace
}  // namespace sparsecore
