// Writes PREFIX.model, trained on simulated events, and PREFIX.tsv, which has a line for each of
// some other events: its score, its novelty, a hash of its features, and the event.
//
//   build/tests/make_golden tests/engine/golden/featuriser2
//
// A released format's files are never made again. A new format or featuriser gets files of its own.

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "engine/model/model_codec.h"
#include "tests/engine/golden/golden.h"
#include "tests/support/plant_data.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

std::vector<std::string> GoldenLines() {
  std::vector<std::string> lines = {
      "Tue Nov  5 14:01:19 CET sshd[ 812]: Failed password for root from 10.0.0.5 port 22",
      "<34>1 2024-11-05T14:01:19Z hmi web 812 - - GET /a%27?id=3fa85f64&n=7 status 404",
      "星期二 用户登录失败 \xb5\xc7\xc2\xbc 05NOV2024 3fa85f64-5717-4562-b3fc-2c963f66afa6",
      R"({"pid":7,"seen":1700000000,"built":20241105,"bytes":1.5e9,"a":{"b":[-0.5,"plc-07"]}})"};
  // Mostly two sources' events, so that few lines reach deep into their histories.
  EventParser parser;
  Event event;
  std::vector<std::string> sources;
  for (const Record& record : PlantRecords(2000, {.seed = 2, .attack_rate = 0.3})) {
    if (!parser.Parse(record, {}, event).ok()) continue;
    if (sources.size() < 2) sources.push_back(event.source);
    const bool followed = event.source == sources.front() || event.source == sources.back();
    if (lines.size() < 25 || (followed && lines.size() < 60)) lines.emplace_back(record[0].value);
  }
  return lines;
}

bool WriteGolden(const std::string& prefix) {
  const Model model =
      TrainWithRecipe(PlantExamples(3000, {.attack_rate = 0.2}), {}, SmallRecipe(4096), {})
          .value()
          .model;
  std::ofstream bytes(prefix + ".model", std::ios::binary);
  bytes << EncodeModel(model);

  const std::vector<std::string> lines = GoldenLines();
  const std::vector<GoldenResult> results = GoldenResults(model, lines);
  std::ofstream table(prefix + ".tsv", std::ios::binary);
  for (size_t i = 0; i < lines.size(); ++i) {
    table << absl::StrFormat("%.9g\t%.9g\t%016x\t%s\n", results.at(i).score, results[i].novelty,
                             results[i].features, lines[i]);
  }
  return bytes.flush() && table.flush();
}

}  // namespace
}  // namespace sparsecore

int main(int argc, char** argv) {
  if (argc == 2 && sparsecore::WriteGolden(argv[1])) return 0;
  std::cerr << "usage: make_golden PREFIX, in a directory that can be written\n";
  return 1;
}
