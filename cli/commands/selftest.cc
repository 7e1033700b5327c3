#include <sys/utsname.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "cli/commands/commands.h"
#include "cli/flags/common_flags.h"
#include "cli/output/console.h"
#include "cli/output/format.h"
#include "cli/output/json.h"
#include "cli/selftest/measurements.h"
#include "cli/selftest/speed.h"
#include "cli/selftest/subject.h"
#include "engine/backend/ascend/ascend_backend.h"
#include "engine/backend/ascend/model/dense_model.h"
#include "engine/backend/backend.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "engine/base/status.h"
#include "engine/events/files/record_reader.h"
#include "engine/open_backend.h"
#include "server/server.h"
#include "trainer/step/device_steps.h"

namespace sparsecore {
namespace {

struct SelfTestFlags {
  std::string backend = "ascend";
  CardSettings cards;
  std::vector<Preset> presets = {Preset::kCompact, Preset::kLarge};
  std::string store;
  InputFile input;
  double rate = 2662;
  double seconds = 10;
  bool json = false;
};

// As much of a file as is worth waiting for.
absl::StatusOr<std::vector<Record>> ReadTrialRecords(const InputFile& input,
                                                     const ParserSettings& settings) {
  constexpr size_t kMostEvents = 200'000;
  constexpr size_t kMostBytes = size_t{256} << 20;
  SC_ASSIGN_OR_RETURN(const auto reader, RecordReader::Open(input.path, settings, input.format));
  std::vector<Record> records;
  Row row;
  for (size_t bytes = 0; records.size() < kMostEvents && bytes < kMostBytes;) {
    SC_ASSIGN_OR_RETURN(const bool found, reader->Next(row));
    if (!found) break;
    if (!row.status.ok()) continue;
    bytes += records.emplace_back(row.record).byte_size();
  }
  if (!records.empty()) return records;
  return absl::InvalidArgumentError(absl::StrCat(input.path, " has no event that can be read"));
}

// The CPU standing in would pass any comparison with itself.
absl::Status CheckCardsDidTheWork(const Backend& backend) {
  if (backend.devices() == nullptr) return absl::OkStatus();
  for (const DeviceState& state : backend.devices()->states()) {
    if (state.faults == 0) continue;
    return absl::UnavailableError(
        absl::StrCat("card ", state.id, " failed meanwhile: ",
                     state.health.ok() ? "it has since come back" : state.health.message()));
  }
  return absl::OkStatus();
}

// Its report holds no event, and no path of the user's.
class SelfTest {
 public:
  explicit SelfTest(const SelfTestFlags& flags) : flags_(flags) {}

  // Fails only for what is wrong with the arguments. The rest is in the report.
  absl::Status Run() {
    utsname host{};
    uname(&host);
    facts_["sparsecore"] = Command::Version();
    facts_["host"] = absl::StrCat(host.sysname, " ", host.release, " ", host.machine);
    const bool on_cards = flags_.backend == "ascend";
    if (on_cards && !CheckOperators()) return absl::OkStatus();

    SC_ASSIGN_OR_RETURN(const auto subject, Subject::Prepare(flags_.store, flags_.input.path));
    SC_ASSIGN_OR_RETURN(
        const std::vector<Record> records,
        ReadTrialRecords({subject->input(), flags_.input.format}, subject->model()->parser));
    DescribeSubject(subject->model()->weights);
    if (on_cards) FailIf("model", CheckModel(*subject, records));
    if (on_cards) FailIf("training", CheckTraining());
    if (on_cards) FailIf("speed", TimeNetworks());
    FailIf("latency", CheckLatency(subject->store(), records));
    return absl::OkStatus();
  }

  int64_t failures() const { return std::ranges::count(checks_, false, &Check::passed); }

  std::string FirstFailure() const {
    const Check& check = *std::ranges::find(checks_, false, &Check::passed);
    return absl::StrCat(check.name, ": ", check.detail);
  }

  std::string AsJsonLine() const {
    Json json = {{"passed", failures() == 0}};
    json.update(facts_);
    json.update(figures_);
    for (const auto& [name, passed, detail] : checks_) {
      json["checks"].push_back({{"name", name}, {"passed", passed}, {"detail", detail}});
    }
    for (const auto& [preset, on, batch, events_per_second, p99_ms] : speeds_) {
      json["speeds"].push_back({{"preset", preset},
                                {"on", on},
                                {"batch", batch},
                                {"events_per_second", events_per_second},
                                {"p99_ms", p99_ms}});
    }
    return Dump(json) + "\n";
  }

  std::string AsText() const {
    TableRows facts;
    for (const auto& fact : facts_.items()) facts.push_back({fact.key(), fact.value()});
    TableRows checks;
    for (const auto& [name, passed, detail] : checks_) {
      checks.push_back({passed ? "pass" : "FAIL", name, detail});
    }
    return absl::StrCat(FormatTable("<<", facts), "\n", FormatTable("<<<", checks),
                        speeds_.empty() ? "" : "\n" + SpeedTable(speeds_));
  }

 private:
  struct Check {
    std::string name;
    bool passed = false;
    std::string detail;
  };

  void FailIf(const std::string& name, const absl::Status& status) {
    if (!status.ok()) checks_.push_back({name, false, std::string(status.message())});
  }

  // Returns whether there is any point in going on.
  bool CheckOperators() {
    const absl::StatusOr<ascend::Inspection> inspection = ascend::Inspect();
    FailIf("CANN", inspection.status());
    if (!inspection.ok()) return false;
    facts_["cards"] = absl::StrCat(inspection->cards.size(), " x ", inspection->cann);
    bool can_score = true;
    for (size_t card = 0; card < inspection->cards.size(); ++card) {
      for (const ascend::OperatorCheck& check : inspection->cards[card]) {
        checks_.push_back(
            {absl::StrCat("card ", card, ": ", check.name), check.status.ok() || check.absent(),
             check.status.ok()
                 ? absl::StrFormat("differs by %.2g at most", check.difference)
                 : absl::StrCat(check.optional() ? "not used: " : "", check.status.message())});
        can_score &= check.status.ok() || check.optional();
      }
    }
    return can_score;
  }

  absl::StatusOr<std::unique_ptr<Backend>> OpenCards() const {
    return OpenBackend(flags_.backend, flags_.cards);
  }

  // Idle cards take turns.
  absl::Status CheckTraining() {
    SC_ASSIGN_OR_RETURN(const auto cards, OpenCards());
    double largest = 0;
    for (size_t left = cards->devices()->states().size(); left > 0; --left) {
      SC_ASSIGN_OR_RETURN(auto device, cards->devices()->OpenTrainer());
      SC_ASSIGN_OR_RETURN(const double error, DeviceSteps(std::move(device)).Check());
      largest = std::max(largest, error);
    }
    checks_.push_back(
        {"training", true,
         absl::StrFormat("a few steps differ from the CPU's by %.2g%% at most", 100 * largest)});
    return absl::OkStatus();
  }

  absl::Status TimeNetworks() {
    Note("timing the networks");
    SC_ASSIGN_OR_RETURN(const auto cards, OpenCards());
    SC_ASSIGN_OR_RETURN(speeds_,
                        CompareSpeeds(*cards, flags_.presets, absl::Seconds(flags_.seconds) / 4));
    return CheckCardsDidTheWork(*cards);
  }

  void DescribeSubject(const Weights& weights) {
    const int64_t work = ascend::DenseModel::From(weights).MultiplyAdds(kMaxTokens);
    figures_["multiply_adds"] = work;
    facts_["model"] =
        absl::StrCat(flags_.store.empty() ? "trained on simulated events" : "stored", "; ",
                     weights.shape.layers, " layers of ", weights.shape.width, "; ",
                     WithCommas(work), " multiply-adds on a card for ", kMaxTokens, " tokens");
    facts_["input"] = flags_.input.path.empty() ? "simulated" : "a file";
  }

  absl::Status CheckModel(const Subject& subject, std::span<const Record> records) {
    constexpr double kLeastShare = 0.999;
    Note(absl::StrCat("comparing ", Counted(std::ssize(records), "event"), " with the CPU"));
    const std::unique_ptr<Backend> cpu = CreateCpuBackend(Precision::kFloat);
    SC_ASSIGN_OR_RETURN(const auto cards, OpenCards());
    SC_ASSIGN_OR_RETURN(const auto on_cpu, cpu->Load(subject.model()));
    SC_ASSIGN_OR_RETURN(const auto on_cards, cards->Load(subject.model()));
    SC_ASSIGN_OR_RETURN(const Agreement found,
                        MeasureAgreement(*on_cpu, *on_cards, subject.thresholds(), records));
    SC_RETURN_IF_ERROR(CheckCardsDidTheWork(*cards));
    if (found.events == 0) return absl::InvalidArgumentError("no event could be parsed");

    const auto left_to_cpu = static_cast<int64_t>(cards->devices()->fallbacks().total());
    figures_.update({{"events", found.events},
                     {"alerts", found.cpu_alerts},
                     {"same_alert", found.same_alert},
                     {"within_tolerance", found.within_tolerance},
                     {"left_to_cpu", left_to_cpu},
                     {"largest_score_difference", found.largest_score_difference}});
    const auto add = [&](const std::string& name, int64_t count, const std::string& what) {
      checks_.push_back(
          {name, static_cast<double>(count) >= kLeastShare * static_cast<double>(found.events),
           absl::StrCat(WithCommas(count), " of ", Counted(found.events, "event"), " ", what)});
    };
    add("model: range", found.events - left_to_cpu, "fit a card and fp16");
    add("model: scores", found.within_tolerance,
        absl::StrFormat("are within tolerance; scores differ by %.2g at most",
                        found.largest_score_difference));
    add("model: alerts", found.same_alert,
        absl::StrCat("agree with the CPU, which raised ",
                     found.cpu_alerts > 0
                         ? Counted(found.cpu_alerts, "alert")
                         : "no alerts, so this shows little; give --input a file with attacks"));
    return absl::OkStatus();
  }

  absl::Status CheckLatency(const std::string& store, std::span<const Record> records) {
    constexpr absl::Duration kLimit = absl::Milliseconds(10);
    Note("timing calls through gRPC");
    ServerOptions options;
    options.registry.store = store;
    options.registry.backend = flags_.backend;
    options.registry.cards = flags_.cards;
    options.listen.port = options.metrics_listen.port = 0;
    SC_ASSIGN_OR_RETURN(const auto server, Server::Start(options));
    SC_ASSIGN_OR_RETURN(const CallTiming timing, TimeCalls(server->address(), records, flags_.rate,
                                                           absl::Seconds(flags_.seconds)));
    SC_RETURN_IF_ERROR(CheckCardsDidTheWork(server->backend()));
    const double p50 = absl::ToDoubleMilliseconds(timing.p50);
    const double p99 = absl::ToDoubleMilliseconds(timing.p99);
    figures_.update({{"p50_ms", p50}, {"p99_ms", p99}});
    checks_.push_back(
        {"latency", timing.p99 < kLimit,
         absl::StrFormat("p99 %.2f ms, to be under %s; p50 %.2f ms; %s at %g a second, %d not sent "
                         "for want of time",
                         p99, absl::FormatDuration(kLimit), p50, Counted(timing.calls, "call"),
                         flags_.rate, timing.unsent)});
    return absl::OkStatus();
  }

  const SelfTestFlags& flags_;
  Json facts_ = Json::object();    // Text, for both forms of the report.
  Json figures_ = Json::object();  // The numbers that the text gives in words.
  std::vector<Check> checks_;
  std::vector<NetworkSpeed> speeds_;
};

absl::Status RunSelfTest(const SelfTestFlags& flags) {
  SelfTest test(flags);
  SC_RETURN_IF_ERROR(test.Run());
  SC_RETURN_IF_ERROR(Print(WantsJson(flags.json) ? test.AsJsonLine() : test.AsText()));
  if (test.failures() == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(Counted(test.failures(), "check"), " failed; first, ", test.FirstFailure()));
}

}  // namespace

void AddSelfTestCommand(Command program) {
  Command command = program.Add(
      "selftest", "Compare a card's operators, scoring and training with the CPU, and time both",
      "sparsecore selftest --backend ascend --store models --input february.csv");
  SelfTestFlags& flags = command.Runs(RunSelfTest);
  command.Choice<std::string>("--backend", flags.backend, {{"ascend", "ascend"}, {"cpu", "cpu"}},
                              "What to test; the CPU is only timed");
  AddCardFlags(command, flags.cards);
  command.Choice<std::vector<Preset>>(
      "--presets", flags.presets,
      {{"both", flags.presets}, {"compact", {Preset::kCompact}}, {"large", {Preset::kLarge}}},
      "Which to time on a card and on the CPU");
  command.Text("--store", "DIR", flags.store,
               "Try its live model. Default: one trained on simulated events");
  command.Text("--input", "FILE", flags.input.path, "Events to score. Default: simulated ones");
  AddFormatFlag(command, flags.input.format);
  command.Number("--rate", flags.rate, 1.0, 100'000.0, "Calls a second, of one event each");
  command.Number("--seconds", flags.seconds, 0.1, 600.0, "How long to time them");
  AddJsonFlag(command, flags.json);
}

}  // namespace sparsecore
