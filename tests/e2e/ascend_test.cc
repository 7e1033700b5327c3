// The binary as it is shipped, with the CANN double on its library path.

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <optional>

#include "grpcpp/impl/client_unary_call.h"
#include "proto/health.pb.h"
#include "tests/e2e/product.h"
#include "tests/support/direct_channel.h"
#include "tests/support/eventually.h"

namespace sparsecore {
namespace {

using testing::HasSubstr;

// For the processes that a test starts.
// NOLINTBEGIN(concurrency-mt-unsafe): no call is under way while these come and go.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* const old = std::getenv(name); old != nullptr) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* const name_;
  std::optional<std::string> old_;
};
// NOLINTEND(concurrency-mt-unsafe)

class AscendTest : public ProductTest {
 protected:
  AscendTest() {
    std::filesystem::copy(SPARSECORE_CANN_DOUBLE, cann_);
    dir_.Write("few.jsonl", Output({"simulate", "--events", "200", "--attack-rate", "0.1"}));
  }

  void Uninstall(const std::string& library) const {
    EXPECT_TRUE(std::filesystem::remove(cann_ + "/" + library));
  }

  // Renamed into place, so that it is never seen half written.
  void SetFault(const std::string& fault) const {
    std::filesystem::rename(dir_.Write("next", fault), dir_.Path("faults"));
  }

  Exit Score(const std::string& backend) const {
    return RunBinary(
        {"score", few_, "--store", store_, "--backend", backend, "--card-batch", "64"});
  }

  Exit SelfTest(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"selftest", "--rate", "20", "--seconds", "0.2", "--presets",
                                 "compact", "--card-batch", "64"});
    return RunBinary(flags);
  }

  static bool IsServing(const ServerProcess& server, const std::string& service) {
    grpc::health::v1::HealthCheckRequest request;
    request.set_service(service);
    grpc::health::v1::HealthCheckResponse reply;
    grpc::ClientContext context;
    EXPECT_TRUE(grpc::internal::BlockingUnaryCall(
                    DirectChannel(server.address()).get(),
                    {"/grpc.health.v1.Health/Check", grpc::internal::RpcMethod::NORMAL_RPC},
                    &context, request, &reply)
                    .ok());
    return reply.status() == grpc::health::v1::HealthCheckResponse::SERVING;
  }

  const std::string cann_ = dir_.Path("cann");
  const std::string few_ = dir_.Path("few.jsonl");
  const ScopedVariable library_path_{"LD_LIBRARY_PATH", cann_};
  const ScopedVariable fault_file_{"CANN_DOUBLE_FAULT_FILE", dir_.Path("faults")};
};

TEST_F(AscendTest, ScoresAsTheCpuDoesWithEitherLayoutOfCann) {
  const Exit on_card = Score("ascend");
  ASSERT_EQ(on_card.code, 0) << on_card.err;
  EXPECT_THAT(on_card.err, AllOf(HasSubstr("scoring on ascend (1 x"), Not(HasSubstr("warning"))));
  const std::vector<Json> want = JsonLines(Score("cpu").out);
  const std::vector<Json> got = JsonLines(on_card.out);
  ASSERT_EQ(got.size(), 200);
  EXPECT_NE(got, want) << "fp16 should show in the last digits";
  for (size_t index = 0; index < got.size(); ++index) {
    EXPECT_NEAR(got[index]["score"], want[index]["score"], 0.01);
    EXPECT_EQ(got[index]["alert"], want[index]["alert"]);
  }
  EXPECT_THAT(on_card.err, HasSubstr("gathering with our kernel"));
  Uninstall("libopapi_math.so");
  Uninstall("libopapi_nn.so");
  EXPECT_EQ(Score("ascend").out, on_card.out);

  Uninstall("libsparsecore_gather.so");
  const Exit without_kernel = Score("ascend");
  EXPECT_THAT(without_kernel.err, HasSubstr("aclnn, not our kernel: libsparsecore_gather.so"));
  const std::vector<Json> by_aclnn = JsonLines(without_kernel.out);
  ASSERT_EQ(by_aclnn.size(), want.size());
  for (size_t index = 0; index < want.size(); ++index) {
    EXPECT_NEAR(by_aclnn[index]["score"], want[index]["score"], 0.01);
  }
}

TEST_F(AscendTest, WhatIsMissingIsNamedAndAutoSaysWhatItPicked) {
  SetFault("");
  EXPECT_THAT(Score("auto").err, testing::ContainsRegex("an event took .* us on a card and"));
  const auto expect_missing = [&](const std::string& what, const std::string& remedy) {
    EXPECT_THAT(Score("ascend"), FailsNaming(what, remedy));
    const Exit picked = Score("auto");
    EXPECT_THAT(picked.err, AllOf(HasSubstr("scoring on cpu"), HasSubstr(what)));
    EXPECT_EQ(Lines(picked.out).size(), 200);
  };
  {
    const ScopedVariable cards("CANN_DOUBLE_CARDS", "0");
    expect_missing("no Ascend card", "npu-smi");
  }
  SetFault("aclInit 507899");
  expect_missing("CANN can't start", "driver");
  Uninstall("libopapi_nn.so");
  expect_missing("libopapi_nn.so", "operator package");
  std::filesystem::copy(cann_ + "/libnnopbase.so", cann_ + "/libopapi_nn.so");
  expect_missing("has no aclnnAddmm", "8.1.RC1");
  Uninstall("libascendcl.so");
  expect_missing("libascendcl.so", "set_env.sh");

  EXPECT_THAT(RunBinary({"serve", "--store", dir_.Path("new"), "--backend", "ascend"}),
              FailsNaming("libascendcl.so", "set_env.sh"));
  EXPECT_FALSE(std::filesystem::exists(dir_.Path("new")));
  EXPECT_THAT(SelfTest({}), FailsNaming("libascendcl.so", "set_env.sh"));
}

TEST_F(AscendTest, AFaultLosesNoRequestAndShowsInHealthAndMetricsUntilTheCardIsBack) {
  ServerProcess server(store_, {"--backend", "ascend", "--card-batch", "64"});
  const auto score = [&] { return Output({"score", few_, "--server", server.address()}); };
  const std::string on_card = score();
  EXPECT_TRUE(IsServing(server, "sparsecore.backend"));
  EXPECT_EQ(server.Metric("sparsecore_devices"), 1);
  EXPECT_GE(server.Metric(R"(sparsecore_device_events_total{device="0"})"), 200);

  SetFault("aclrtSynchronizeStreamWithTimeout 507046");
  EXPECT_EQ(score(), Score("cpu").out);
  server.AwaitLine("card 0 is out of service");
  EXPECT_FALSE(IsServing(server, "sparsecore.backend"));
  EXPECT_TRUE(IsServing(server, "sparsecore.v1.Scoring"));
  EXPECT_EQ(server.Metric(R"(sparsecore_device_up{device="0"})"), 0);
  EXPECT_EQ(server.Metric(R"(sparsecore_device_faults_total{device="0"})"), 1);

  SetFault("");
  server.AwaitLine("card 0 is back in service");
  EXPECT_TRUE(IsServing(server, "sparsecore.backend"));
  EXPECT_EQ(score(), on_card);
  EXPECT_EQ(server.Metric(R"(sparsecore_device_up{device="0"})"), 1);
  EXPECT_GE(server.Metric(R"(sparsecore_device_retries_total{device="0"})"), 1);
  EXPECT_EQ(server.Metric(R"(sparsecore_cpu_fallback_events_total{cause="device"})"), 200);
  server.Signal(SIGTERM);
  EXPECT_EQ(server.Wait().code, 0) << "the double aborts on a leak";
}

TEST_F(AscendTest, ASwapIsRefusedWithoutMemoryAndOtherwiseFreesTheOldModel) {
  Output({"train", events_, "--store", store_, "--steps", "10", "--structured"});
  const ScopedVariable cards("CANN_DOUBLE_CARDS", "2");
  ServerProcess server(store_, {"--backend", "ascend", "--capture-graphs", "--card-batch", "16"});
  const std::string bytes = R"(sparsecore_device_model_bytes{device="1"})";
  const double structured = server.Metric(bytes);
  const auto activate = [&](const char* version) {
    return RunBinary({"models", "activate", version, "--server", server.address()});
  };

  SetFault("aclrtMalloc 207001");
  EXPECT_THAT(activate("1"), FailsNaming("out of memory", "npu-smi"));
  EXPECT_EQ(JsonLines(Output({"score", few_, "--server", server.address()}))[0]["model_version"],
            2);
  SetFault("");
  EXPECT_EQ(activate("1").code, 0);
  EXPECT_GT(server.Metric(bytes), structured);
  EXPECT_EQ(activate("2").code, 0);
  EXPECT_EQ(server.Metric(bytes), structured);
  EXPECT_EQ(server.Metric(R"(sparsecore_cpu_fallback_events_total{cause="device"})"), 0);
  server.Signal(SIGTERM);
  EXPECT_EQ(server.Wait().code, 0) << "the double aborts on a leak";
}

TEST_F(AscendTest, TrainAndAServersJobsUseACardOrSayWhyNot) {
  const std::vector<std::string> train = {"train",   events_, "--store",   dir_.Path("new"),
                                          "--steps", "40",    "--backend", "ascend"};
  const Exit on_card = RunBinary(train);
  ASSERT_EQ(on_card.code, 0) << on_card.err;
  EXPECT_THAT(on_card.err, AllOf(HasSubstr("training on ascend"), Not(HasSubstr("with the CPU"))));
  SetFault("aclnnApplyAdamWV2GetWorkspaceSize 561003");
  const Exit on_cpu = RunBinary(train);
  EXPECT_THAT(on_cpu.err,
              HasSubstr("goes on with the CPU, not a card: an operator's kernel is missing"));
  EXPECT_EQ(Json::parse(on_cpu.out)["sparsity"], Json::parse(on_card.out)["sparsity"]);

  SetFault("");
  ServerProcess server(store_, {"--backend", "auto", "--card-batch", "16"});
  const std::string feedback = dir_.Write(
      "new.jsonl",
      Output({"simulate", "--events", "40", "--attack-rate", "1", "--attacks", "ransomware"}));
  auto learning = std::async(std::launch::async, [&] {
    return RunBinary({"learn", feedback, "--server", server.address()});
  });
  EXPECT_TRUE(Eventually(
      [&] { return server.Metric(R"(sparsecore_device_training_steps_total{device="0"})") > 10; }));
  SetFault("aclrtSynchronizeStreamWithTimeout 507015");
  server.AwaitLine("the job goes on with the CPU");
  const Exit learnt = learning.get();
  EXPECT_EQ(learnt.code, 0) << learnt.err;
  server.Signal(SIGTERM);
  EXPECT_EQ(server.Wait().code, 0) << "the double aborts on a leak";
}

TEST_F(AscendTest, AStructuredModelMeetsTheSameSparsityWithAQuarterOfACardsWork) {
  const auto work = [&] {
    const Exit exit = SelfTest({"--backend", "cpu", "--store", store_, "--input", few_});
    return Json::parse(exit.out)["multiply_adds"].get<double>();
  };
  const Json usual = Json::parse(Output({"models", "show", "--store", store_}));
  const double usual_work = work();
  const Json structured =
      Json::parse(Output({"train", events_, "--store", store_, "--steps", "40", "--structured"}));
  EXPECT_EQ(structured["training"]["structured"], true);
  EXPECT_EQ(structured["sparsity"], usual["sparsity"]);
  EXPECT_LT(work(), 0.3 * usual_work);
}

TEST_F(AscendTest, TheSelfTestReportsEachCheckAndItsExitFollowsThem) {
  const Exit exit = SelfTest({"--input", few_});
  const Json report = Json::parse(exit.out);
  EXPECT_THAT(report["cards"].get<std::string>(), HasSubstr("test double"));
  EXPECT_EQ(report["same_alert"], 200);
  EXPECT_GT(report["alerts"], 0);
  ASSERT_EQ(report["checks"].size(), 13 + 3 + 2) << exit.out;
  ASSERT_EQ(report["speeds"].size(), 2);
  EXPECT_EQ(report["speeds"][0]["batch"], 64);
  EXPECT_EQ(report["speeds"][1]["on"], "cpu");
  EXPECT_THAT(exit.out, HasSubstr("which raised " + report["alerts"].dump() + " alert"));
  // How fast this machine is, is not for a test to say.
  const bool quick = report["p99_ms"].is_number() && report["p99_ms"] < 10;
  for (const Json& check : report["checks"]) {
    EXPECT_EQ(check["passed"], check["name"] != "latency" || quick) << check;
  }
  EXPECT_EQ(exit.code, quick ? 0 : 1);
}

TEST_F(AscendTest, TheSelfTestFailsAWrongOperatorAndAServerThatFallsBehind) {
  EXPECT_THAT(RunBinary({"selftest", "--store", store_, "--input", few_, "--rate", "100000",
                         "--seconds", "0.5", "--presets", "compact", "--card-batch", "16"}),
              FailsNaming("latency", "not sent"));
  SetFault("aclnnSoftmaxGetWorkspaceSize -1");
  EXPECT_THAT(SelfTest({}), FailsNaming("1 check failed", "aclnnSoftmax differs from the CPU"));
}

}  // namespace
}  // namespace sparsecore
