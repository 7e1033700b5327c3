#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "absl/strings/str_split.h"
#include "engine/base/status.h"
#include "engine/kernels/kernels.h"
#include "loadtest/benchmarks/benchmarks.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

constexpr absl::string_view kUsage = R"(usage: sparsecore-bench [FLAG]...
  --input=FILE    labelled events; without them only `large` and the kernels are timed
  --store=DIR     the model for them; without it one is trained briefly
  --export=DIR    time nothing, and write each preset's workload for a peer
--help lists Google Benchmark's flags, such as --benchmark_filter=REGEX.
)";

using Timer = std::function<absl::Status(const Workload&, benchmark::State&)>;

// Made when a benchmark first needs it, and shared by those that follow.
class LazyWorkload {
 public:
  explicit LazyWorkload(std::function<absl::StatusOr<Workload>()> make) : make_(std::move(make)) {}

  benchmark::internal::Benchmark* Register(const std::string& name, const Timer& time) {
    const auto run = [this, time](benchmark::State& state) {
      const absl::Status status = Get().ok() ? time(*Get(), state) : Get().status();
      if (!status.ok()) state.SkipWithError(std::string(status.message()).c_str());
    };
    return benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMillisecond);
  }

  absl::Status Export(const std::string& folder) {
    return Get().ok() ? Get()->Export(folder) : Get().status();
  }

 private:
  const absl::StatusOr<Workload>& Get() {
    if (make_) workload_ = std::exchange(make_, nullptr)();
    return workload_;
  }

  std::function<absl::StatusOr<Workload>()> make_;
  absl::StatusOr<Workload> workload_;
};

absl::Status RunBenchmarks(const std::string& input, const std::string& store,
                           const std::string& folder) {
  LazyWorkload compact([&] { return Workload::FromFile(input, store); });
  LazyWorkload large([] { return Workload::Large(false); });
  LazyWorkload large_dense([] { return Workload::Large(true); });
  if (!folder.empty()) {
    if (!input.empty()) SC_RETURN_IF_ERROR(compact.Export(folder + "/compact"));
    return large.Export(folder + "/large");
  }

  const auto step = [](bool dense) -> Timer {
    return [dense](const Workload& workload, benchmark::State& state) {
      return TimeTrainingStep(workload, dense, state);
    };
  };
  if (!input.empty()) {
    const auto whole_path = [&](const Workload& workload, benchmark::State& state) {
      return TimeEndToEnd(workload, input, state);
    };
    compact.Register("end_to_end/" + input, whole_path)->ArgName("batch")->Arg(1)->Arg(64);
    for (const Precision precision : {Precision::kFloat, Precision::kFastest}) {
      const auto judge = [&input, precision](const Workload& workload, benchmark::State& state) {
        return TimeAndJudge(workload, input, precision, state);
      };
      compact.Register(precision == Precision::kFloat ? "rounding/float" : "rounding/int8", judge)
          ->Iterations(1);
    }
    compact.Register("network/compact", TimeNetwork)->ArgName("batch")->Arg(1)->Arg(64);
    for (const bool with_kernel : {true, false}) {
      const auto host = [with_kernel](const Workload& workload, benchmark::State& state) {
        return TimeHostForCard(workload, with_kernel, state);
      };
      compact.Register(with_kernel ? "ascend_host/kernel" : "ascend_host/aclnn", host)
          ->ArgName("batch")
          ->Arg(64)
          ->Arg(1024);
    }
    compact.Register("step/compact/sparse", step(false));
    compact.Register("step/compact/dense", step(true));
  }
  large.Register("network/large", TimeNetwork)->ArgName("batch")->Arg(1)->Arg(64);
  large.Register("large_event/sparse", TimeSingleEvents)->Iterations(1000);
  large_dense.Register("large_event/dense", TimeSingleEvents)->Iterations(200);
  large.Register("step/large/sparse", step(false))->Iterations(4);
  large_dense.Register("step/large/dense", step(true))->Iterations(2);

  benchmark::AddCustomContext("simd", FastKernelsTarget());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return absl::OkStatus();
}

}  // namespace
}  // namespace sparsecore

int main(int argc, char** argv) {
  spdlog::set_level(spdlog::level::off);
  benchmark::Initialize(&argc, argv);
  std::map<std::string, std::string> flags = {{"--input", ""}, {"--store", ""}, {"--export", ""}};
  for (int i = 1; i < argc; ++i) {
    const std::pair<std::string, std::string> flag =
        absl::StrSplit(argv[i], absl::MaxSplits('=', 1));
    if (!flags.contains(flag.first) || flag.second.empty()) {
      std::cerr << sparsecore::kUsage;
      return 2;
    }
    flags[flag.first] = flag.second;
  }
  const absl::Status status =
      sparsecore::RunBenchmarks(flags["--input"], flags["--store"], flags["--export"]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
