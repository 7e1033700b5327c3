#include "loadtest/learning/full_trainings.h"

#include <ctime>
#include <fstream>
#include <utility>

#include "absl/strings/escaping.h"
#include "engine/base/status.h"
#include "engine/model/model_codec.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

// Words between spaces: three numbers, then the model and each example in base64.
void Save(const FullTraining& training, const std::filesystem::path& path) {
  const std::filesystem::path partial = path.string() + ".partial";
  std::ofstream out(partial);
  out << training.cpu_seconds << ' ' << training.memory.replay.size() << ' '
      << training.memory.guard.size() << ' ' << absl::Base64Escape(EncodeModel(training.model));
  for (const auto* set : {&training.memory.replay, &training.memory.guard}) {
    for (const Example& example : *set) out << ' ' << absl::Base64Escape(EncodeExample(example));
  }
  out.close();
  if (out) std::filesystem::rename(partial, path);
}

absl::StatusOr<FullTraining> Restore(const std::filesystem::path& path) {
  std::ifstream in(path);
  const auto next = [&in] {
    std::string word;
    std::string bytes;
    in >> word;
    absl::Base64Unescape(word, &bytes);
    return bytes;
  };
  FullTraining training;
  size_t replay = 0;
  size_t guard = 0;
  in >> training.cpu_seconds >> replay >> guard;
  SC_ASSIGN_OR_RETURN(training.model, DecodeModel(next()));
  for (size_t i = 0; i < replay + guard; ++i) {
    SC_ASSIGN_OR_RETURN(Example example, DecodeExample(next()));
    (i < replay ? training.memory.replay : training.memory.guard).push_back(std::move(example));
  }
  return training;
}

}  // namespace

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

absl::StatusOr<FullTraining> TrainOrReuse(std::span<const Example> examples,
                                          const std::filesystem::path& cache,
                                          const std::string& name, int threads) {
  const std::filesystem::path path = cache / absl::WebSafeBase64Escape(name);
  if (!cache.empty() && std::filesystem::exists(path)) return Restore(path);
  const double start = CpuSeconds();
  SC_ASSIGN_OR_RETURN(Trained trained, Train(examples, {}, {.threads = threads}));
  FullTraining training{std::move(trained.model), std::move(trained.memory), CpuSeconds() - start};
  if (!cache.empty()) Save(training, path);
  return training;
}

}  // namespace sparsecore
