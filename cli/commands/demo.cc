#include <cmath>
#include <cstdint>
#include <fstream>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands/commands.h"
#include "cli/demo/plant_traffic.h"
#include "cli/demo/scratch_process.h"
#include "cli/flags/common_flags.h"
#include "cli/output/console.h"
#include "cli/output/format.h"
#include "server/http/http_server.h"
#include "server/server.h"

namespace sparsecore {
namespace {

constexpr int kDemoTrainingEvents = 40'000;
constexpr int64_t kDemoEventsPerStep = 13'310;  // Five seconds of the plant.

struct DemoFlags {
  double rate = PlantOptions().events_per_second;
  std::optional<Address> http_listen;
};

template <typename... Pieces>
absl::Status Narrate(const Pieces&... pieces) {
  return Print(absl::StrCat("\n== ", pieces..., "\n"));
}

// Runs the command that `declare` adds, as if its user had typed `words`.
absl::Status Type(void (*declare)(Command), std::vector<std::string> words) {
  words.insert(words.begin(), "sparsecore");
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  if (Command::Main(static_cast<int>(words.size()), arguments.data(), declare) == 0) {
    return absl::OkStatus();
  }
  return absl::AbortedError(absl::StrCat("the demo ends here, since `", words[1], "` failed"));
}

absl::Status Simulate(const std::string& path, int events, const PlantOptions& options) {
  SC_ASSIGN_OR_RETURN(Plant plant, Plant::Create(options));
  std::ofstream file(path);
  for (int event = 0; event < events; ++event) file << plant.NextLine() << '\n';
  file.close();
  if (file) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "can't write to the temporary directory; set TMPDIR to one with 100 MB free");
}

absl::Status BeginWithNoLabels() {
  constexpr double kEventsPerSecond = 0.1;
  constexpr int kLaterEvents = 1500;
  SC_RETURN_IF_ERROR(Narrate("Learning what is normal from ", WithCommas(kDemoTrainingEvents),
                             " simulated events of a chemical plant, with no labels"));
  SC_RETURN_IF_ERROR(Simulate(
      "normal.jsonl", kDemoTrainingEvents,
      {.seed = 3, .attack_rate = 0, .labelled = false, .events_per_second = kEventsPerSecond}));
  SC_RETURN_IF_ERROR(Type(AddTrainCommand, {"train", "normal.jsonl", "--store", "first"}));
  SC_RETURN_IF_ERROR(
      Narrate("The findings in four later hours, which have one attack of each kind"));
  SC_RETURN_IF_ERROR(
      Simulate("later.jsonl", kLaterEvents,
               {.seed = 4, .attack_rate = 0.024, .events_per_second = kEventsPerSecond}));
  SC_RETURN_IF_ERROR(
      Type(AddScoreCommand, {"score", "later.jsonl", "--store", "first", "--findings"}));
  SC_RETURN_IF_ERROR(Narrate("The same, checked against the simulator's labels"));
  return Type(AddEvalCommand, {"eval", "later.jsonl", "--store", "first"});
}

absl::Status TrainOnThePlant() {
  SC_RETURN_IF_ERROR(Narrate("Labels catch more, and name it. Training on ",
                             WithCommas(kDemoTrainingEvents), " labelled events that have no ",
                             kDemoAttack));
  PlantOptions options = {.seed = 1, .attack_rate = 0.05};
  for (const AttackInfo& attack : PlantAttacks()) {
    if (attack.name != kDemoAttack) options.attacks.emplace_back(attack.name);
  }
  SC_RETURN_IF_ERROR(Simulate("train.jsonl", kDemoTrainingEvents, options));
  return Type(AddTrainCommand, {"train", "train.jsonl", "--store", "models", "--steps", "600"});
}

absl::StatusOr<DemoTally> MissLearnAndCatch(const Address& server, double rate) {
  SC_RETURN_IF_ERROR(Narrate("Streaming new events through gRPC at ",
                             WithCommas(std::llround(rate)), " a second, now with ", kDemoAttack,
                             " among them"));
  SC_ASSIGN_OR_RETURN(Plant plant, Plant::Create({.seed = 2, .attack_rate = 0.1}));
  SC_ASSIGN_OR_RETURN(const auto client, ScoreClient::ForServer(server, /*history_scope=*/0));
  PlantTraffic traffic(std::move(plant), *client, rate);
  SC_ASSIGN_OR_RETURN(DemoTally tally, traffic.AfterMore(kDemoEventsPerStep));
  SC_RETURN_IF_ERROR(Print("The latest alerts:\n"));
  SC_RETURN_IF_ERROR(
      Type(AddAlertsCommand, {"alerts", "--server", server.ToString(), "--limit", "5"}));
  SC_RETURN_IF_ERROR(Print("\n" + tally.ToString()));

  SC_RETURN_IF_ERROR(Narrate("An analyst labels the ", kDemoAttack,
                             " events so far by their ids, and the traffic goes on"));
  SC_RETURN_IF_ERROR(
      Type(AddLearnCommand, {"learn", "--id", absl::StrJoin(tally.new_attack_ids(), ","), "--label",
                             kDemoAttack, "--server", server.ToString()}));

  SC_RETURN_IF_ERROR(
      Narrate("More of the same stream, with each reply counted under the version that gave it"));
  SC_ASSIGN_OR_RETURN(tally, traffic.AfterMore(kDemoEventsPerStep));
  SC_RETURN_IF_ERROR(Print(tally.ToString()));
  return tally;
}

// Until the user ends it. The plant goes on where the story left it.
absl::Status KeepThePageRunning(const Server& server, const DemoTally& story) {
  constexpr double kEventsPerSecond = 100;
  PlantOptions options = {.seed = 5, .attack_rate = 0.004};
  options.start_micros +=
      std::llround(1e6 * static_cast<double>(story.events()) / options.events_per_second) +
      1'000'000;
  SC_ASSIGN_OR_RETURN(Plant plant, Plant::Create(options));
  SC_ASSIGN_OR_RETURN(const auto client,
                      ScoreClient::ForServer(server.address(), /*history_scope=*/0));
  PlantTraffic traffic(std::move(plant), *client, kEventsPerSecond);
  SC_RETURN_IF_ERROR(Narrate("The simulated plant runs on. Open http://",
                             server.http_address()->ToString(),
                             "/ to triage its findings, and press Ctrl-C to end"));
  while (true) SC_RETURN_IF_ERROR(traffic.AfterMore(kDemoEventsPerStep).status());
}

absl::Status RunDemo(const DemoFlags& flags) {
  SC_RETURN_IF_ERROR(ContinueInScratchDirectory());
  if (flags.http_listen) {
    // Now, rather than after the training.
    SC_RETURN_IF_ERROR(HttpServer::Bind(*flags.http_listen, "--http-listen").status());
  }
  SC_RETURN_IF_ERROR(BeginWithNoLabels());
  SC_RETURN_IF_ERROR(TrainOnThePlant());

  SC_RETURN_IF_ERROR(Narrate("Starting the server"));
  ServerOptions options;
  options.registry.store = "models";
  options.listen.port = options.metrics_listen.port = 0;
  options.http_listen = flags.http_listen;
  SC_ASSIGN_OR_RETURN(const auto server, Server::Start(options));
  SC_RETURN_IF_ERROR(
      Print(absl::StrCat("gRPC on ", server->address().ToString(), ", metrics at http://",
                         server->metrics_address().ToString(), "/metrics\n")));

  SC_ASSIGN_OR_RETURN(const DemoTally tally, MissLearnAndCatch(server->address(), flags.rate));
  SC_RETURN_IF_ERROR(tally.CheckStory());
  SC_RETURN_IF_ERROR(Narrate(
      "That was simulated data, so it says nothing of detection in a real plant. For your own "
      "logs:\n"
      "sparsecore train normal.csv --store models\n"
      "sparsecore score new.csv --store models --findings\n"
      "sparsecore learn missed.csv --store models"));
  return flags.http_listen ? KeepThePageRunning(*server, tally) : absl::OkStatus();
}

}  // namespace

void AddDemoCommand(Command program) {
  Command command = program.Add(
      "demo", "Watch it find attacks with no labels, and learn one, on a simulated plant",
      "sparsecore demo");
  DemoFlags& flags = command.Runs(RunDemo);
  command.Number("--rate", flags.rate, 100.0, 10'000.0, "Events a second");
  command.Parsed("--http-listen", "HOST:PORT", "", ParserOf<Address>(flags.http_listen),
                 "Afterwards, leave the web page running there");
}

}  // namespace sparsecore
