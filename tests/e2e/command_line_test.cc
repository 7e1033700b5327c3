#include <csignal>
#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "engine/base/random.h"
#include "tests/e2e/product.h"

namespace sparsecore {
namespace {

using testing::HasSubstr;

using CommandLineTest = ProductTest;

TEST_F(CommandLineTest, EvalAgreesWithScoreAndTheModelHasLearnt) {
  const Json figures = Json::parse(Output({"eval", events_, "--store", store_}));
  EXPECT_GT(figures["f1"], 0.7);
  int alerts = 0;
  for (const Json& line : JsonLines(Output({"score", events_, "--store", store_}))) {
    EXPECT_EQ(line["alert"], line["score"] >= figures["threshold"] ||
                                 line["novelty"] >= figures["novelty_threshold"]);
    alerts += line["alert"] ? 1 : 0;
  }
  EXPECT_EQ(alerts, figures["caught"].get<int>() + figures["false_alerts"].get<int>());
  EXPECT_EQ(Lines(Output({"score", events_, "--store", store_, "--alerts-only"})).size(), alerts);
}

TEST_F(CommandLineTest, ScoresAreTheSameAloneInABatchOnAServerAndAfterARestart) {
  const std::string expected = Output({"score", events_, "--store", store_});
  ASSERT_EQ(Lines(expected).size(), kEvents);
  EXPECT_TRUE(Output({"score", events_, "--store", store_, "--batch", "1"}) == expected);
  for (int start = 0; start < 2; ++start) {
    ServerProcess server(store_);
    for (const char* batch : {"1", "256", "5000"}) {
      EXPECT_TRUE(Output({"score", events_, "--server", server.address(), "--batch", batch}) ==
                  expected)
          << "in batches of " << batch;
    }
    EXPECT_TRUE(Output({"score", events_, "--store", store_}) == expected) << "beside the server";
    // NOLINTNEXTLINE(concurrency-mt-unsafe): tests set variables only before they start threads.
    if (std::getenv("SPARSECORE_TEST_BACKEND") != nullptr) {
      EXPECT_EQ(server.Metric(R"(sparsecore_cpu_fallback_events_total{cause="device"})"), 0);
      EXPECT_GT(server.Metric(R"(sparsecore_device_events_total{device="0"})"), 0);
    }
  }
}

TEST_F(CommandLineTest, OnlySharedHistoryTouchesLiveSources) {
  ServerProcess server(store_);
  const std::string fresh = Output({"score", events_, "--server", server.address()});
  EXPECT_EQ(server.Metric("sparsecore_sources"), 0);
  const std::vector<std::string> shared = {"score", events_, "--server", server.address(),
                                           "--shared-history"};
  EXPECT_TRUE(Output(shared) == fresh);
  EXPECT_FALSE(Output(shared) == fresh);
  EXPECT_GT(server.Metric("sparsecore_sources"), 0);
}

TEST_F(CommandLineTest, AnswersEachLineOfAPipeWithoutWaitingForMore) {
  Process score({"score", "-", "--store", store_});
  for (int line = 1; line <= 3; ++line) {
    score.Write("{\"source\":\"pump-3\",\"pressure\":4.2}\n");
    EXPECT_EQ(Json::parse(score.ReadLine())["line"], line);
  }
  EXPECT_THAT(score.Wait().err, HasSubstr("scored 3 events"));
}

TEST_F(CommandLineTest, SwitchesVersionsOnAServerAndInAStore) {
  TrainAnother();
  const std::string line = dir_.Write("line.log", "pump 3 pressure high\n");
  const auto version = [](const std::vector<std::string>& command, const char* key = "version") {
    return Json::parse(Output(command))[key];
  };
  ServerProcess server(store_);
  const std::string& address = server.address();
  EXPECT_EQ(Output({"models", "list", "--server", address}),
            Output({"models", "list", "--store", store_}));
  EXPECT_EQ(version({"score", line, "--server", address}, "model_version"), 2);
  EXPECT_EQ(version({"models", "rollback", "--server", address}), 1);
  EXPECT_EQ(version({"score", line, "--server", address}, "model_version"), 1);
  EXPECT_EQ(server.Metric("sparsecore_model_version"), 1);
  EXPECT_THAT(RunBinary({"models", "activate", "9", "--server", address}),
              FailsNaming("no version 9", "models list"));
  server.Signal(SIGKILL);
  server.Wait();

  EXPECT_EQ(version({"models", "show", "--store", store_}), 1);
  EXPECT_EQ(version({"models", "activate", "2", "--store", store_}), 2);
  EXPECT_EQ(version({"score", line, "--store", store_}, "model_version"), 2);
  EXPECT_EQ(Json::parse(Output({"models", "history", "--store", store_})).size(), 4);
}

TEST_F(CommandLineTest, TheModelRemembersItsFieldsAlsoOnAServer) {
  std::string table = "Historian export\nTag;Flow;Verdict;Note\n";
  for (int row = 0; row < 400; ++row) {
    const bool attack = row % 5 == 0;
    absl::StrAppend(&table, "FT", row % 3, ";", attack ? 900 : row % 7,
                    attack ? ";spike" : ";normal", ";n\n");
  }
  const std::string file = dir_.Write("export.csv", table);
  const Json model =
      Json::parse(Output({"train", "--ignore-field", "note", file, "--store", store_, "--steps",
                          "10", "--label-field", "verdict", "--source-field", "tag"}));
  EXPECT_EQ(model["input"]["ignored_fields"], Json::array({"note"}));
  EXPECT_EQ(Json::parse(Output({"eval", file, "--store", store_}))["attack_events"], 80);
  ServerProcess server(store_);
  EXPECT_TRUE(Output({"score", file, "--server", server.address()}) ==
              Output({"score", file, "--store", store_}));
}

TEST_F(CommandLineTest, FreshSourcesAndValuesLeaveMemoryFlat) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer holds on to freed memory";
#endif
  const auto peak_kilobytes = [&](int events) {
    Random random(1);
    std::ofstream file(dir_.Path("flood.jsonl"));
    for (int index = 0; index < events; ++index) {
      file << absl::StrFormat("{\"source\":\"%x\",\"id\":\"%x\"}\n", random.Next(), random.Next());
    }
    file.close();
    const Exit exit = Process({"score", dir_.Path("flood.jsonl"), "--store", store_},
                              Process::Piped::kErr, "/dev/null")
                          .Wait();
    EXPECT_EQ(exit.code, 0) << exit.err;
    return exit.peak_kilobytes;
  };
  const int64_t few = peak_kilobytes(30'000);
  EXPECT_LT(peak_kilobytes(200'000), few + 8'000);
}

TEST(ParseCommandTest, PrintsFieldsAndRoles) {
  const TempDir dir;
  const std::string file =
      dir.Write("a.csv", "When,source,Flow,label\n02/03/2024 10:00:00,FT1,4.5,Normal\n");
  EXPECT_EQ(Json::parse(Output({"parse", file, "--time-field", "when", "--date-order", "dmy"})),
            Json::parse(R"({"format": "fields", "fields": {"flow": "4.5"}, "source": "FT1",
                            "time": "2024-03-02T10:00:00Z", "label": "normal"})"));
}

TEST(SimulateCommandTest, LeavesOutAnExcludedAttack) {
  const std::string attack = Json::parse(Output({"simulate", "--list-attacks"}))[0]["name"];
  EXPECT_THAT(Output({"simulate", "--attack-rate", "0.2"}), HasSubstr(attack));
  EXPECT_EQ(Output({"simulate", "--attack-rate", "0.2", "--exclude", attack}).find(attack),
            std::string::npos);
  EXPECT_THAT(RunBinary({"simulate", "--exclude", "nope"}), FailsNaming("nope", "--list-attacks"));
}

TEST(OutputTest, AClosedPipeEndsACommandQuietly) {
  Process simulate({"simulate", "--events", "1000000"});
  EXPECT_NE(simulate.ReadLine(), "");
  simulate.ClosePipe();
  const Exit exit = simulate.Wait();
  EXPECT_EQ(exit.code, 0);
  EXPECT_EQ(exit.err, "");
}

TEST(OutputTest, AFailedWriteIsAnError) {
  EXPECT_THAT(Process({"simulate", "--events", "1"}, Process::Piped::kErr, "/dev/full").Wait(),
              FailsNaming("No space left", "incomplete"));
}

TEST(UsageTest, EveryCommandHasHelpWithAnExample) {
  for (const char* command : {"train", "score", "eval", "parse", "serve", "models", "simulate"}) {
    EXPECT_THAT(Output({command, "--help"}), HasSubstr("Example:"));
  }
  EXPECT_THAT(Output({"--version"}), testing::StartsWith("sparsecore "));
}

TEST(UsageTest, WrongUsageExitsWithTwo) {
  const std::vector<std::string> commands[] = {
      {},
      {"models"},
      {"scores"},
      {"score", "-"},
      {"score", "-", "--store", ""},
      {"score", "-", "--store", "a", "--server", "127.0.0.1:0"},
      {"score", "-", "--server", "no-port"},
      {"score", "-", "--store", "a", "--batch", "0"},
      {"train", "-", "--store", "a", "--preset", "huge"},
      {"simulate", "--attack-rate", "nan"}};
  for (const std::vector<std::string>& command : commands) {
    const Exit exit = RunBinary(command);
    EXPECT_EQ(exit.code, 2) << testing::PrintToString(command);
    EXPECT_THAT(exit.err, HasSubstr("--help"));
  }
}

}  // namespace
}  // namespace sparsecore
