#include "trainer/data/outliers.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "engine/assessment.h"
#include "trainer/data/example_reader.h"

namespace sparsecore {
namespace {

double ThrownOff(double number, Random& random) {
  const double thrown = number == 0 ? std::exp2(random.Uniform() * random.Uniform(0, 8))
                                    : number * std::exp2(random.Uniform(-6, 10));
  return number == std::round(number) ? std::round(thrown) : thrown;
}

}  // namespace

std::vector<Example> MakeOutliers(const Model& model, const Selection& examples, size_t count,
                                  Random& random) {
  constexpr size_t kTriesForEach = 4;
  constexpr float kUnusual = 0.99F;
  std::vector<Example> outliers;
  ExampleReader reader;
  Assessor assessor;
  for (size_t tries = kTriesForEach * count; tries > 0 && outliers.size() < count; --tries) {
    const Example& example = *examples[random.Below(examples.size())];
    if (example.is_attack()) continue;
    Record& fields = reader.Parse(example, model.parser);
    std::vector<DigestField> numbers;
    for (const DigestField& field : reader.DigestParsed().fields()) {
      if (field.kind == DigestField::Kind::kNumber) numbers.push_back(field);
    }
    if (numbers.empty()) continue;
    for (size_t left = 1 + random.Below(3); left > 0; --left) {
      const DigestField& field = numbers[random.Below(numbers.size())];
      fields.Replace(field.index, absl::StrFormat("%.6g", ThrownOff(field.number, random)));
    }
    if (assessor.Look(model, reader.DigestParsed(), example.history).novelty < kUnusual) continue;
    outliers.push_back({fields, example.history, "outlier"});
  }
  return outliers;
}

}  // namespace sparsecore
