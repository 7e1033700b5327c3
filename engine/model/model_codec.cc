#include "engine/model/model_codec.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/events/source_rules.h"
#include "engine/model/codec/codec.h"

namespace sparsecore {
namespace {

using codec::AllFinite;
using codec::Fill;
using codec::Require;
using codec::StrictlyRising;

absl::Status RequireVersion(uint32_t version, uint32_t newest, absl::string_view part) {
  if (version <= newest) return Require(version > 0, absl::StrCat(part, " version"));
  return absl::FailedPreconditionError(absl::StrCat("the model has ", part, " version ", version,
                                                    " and this release reads up to ", newest,
                                                    "; upgrade SparseCore"));
}

void Encode(const ParserSettings& parser, stored::ParserData& data) {
  data.set_version(parser.version);
  data.set_label_field(parser.label_field);
  data.set_time_field(parser.time_field);
  data.set_source_field(parser.source_field);
  data.set_message_field(parser.message_field);
  Fill(parser.ignored_fields, data.mutable_ignored_fields());
  data.set_date_order(static_cast<uint32_t>(parser.date_order));
  for (const SourceRule& rule : parser.source_rules) data.add_source_rules(ToString(rule));
}

absl::StatusOr<ParserSettings> Decode(const stored::ParserData& data) {
  SC_RETURN_IF_ERROR(RequireVersion(data.version(), kParserVersion, "parser"));
  SC_RETURN_IF_ERROR(
      Require(data.date_order() <= static_cast<uint32_t>(DateOrder::kMonthFirst), "date order"));
  return ParserSettings{
      .version = data.version(),
      .label_field = data.label_field(),
      .time_field = data.time_field(),
      .source_field = data.source_field(),
      .message_field = data.message_field(),
      .ignored_fields = {data.ignored_fields().begin(), data.ignored_fields().end()},
      .date_order = static_cast<DateOrder>(data.date_order()),
      .source_rules = ParseSourceRules(data.source_rules())};
}

void Encode(const FeatureSpace& space, stored::FeatureData& data) {
  data.set_version(space.version);
  data.set_max_tokens(space.max_tokens);
  std::vector<uint64_t> quantities;
  for (const auto& entry : space.knots) quantities.push_back(entry.first);
  std::ranges::sort(quantities);
  for (const uint64_t quantity : quantities) {
    stored::FeatureData::Knots& knots = *data.add_knots();
    knots.set_quantity(quantity);
    Fill(space.knots.at(quantity), knots.mutable_values());
  }
  Fill(space.common, data.mutable_common());
  Fill(space.counters, data.mutable_counters());
  for (auto* set : {data.mutable_common(), data.mutable_counters()}) {
    std::sort(set->begin(), set->end());
  }
}

absl::StatusOr<FeatureSpace> Decode(const stored::FeatureData& data, size_t channels) {
  SC_RETURN_IF_ERROR(RequireVersion(data.version(), kFeaturiserVersion, "featuriser"));
  SC_RETURN_IF_ERROR(
      Require(data.max_tokens() >= FeatureSpace::kMinTokens && data.max_tokens() <= kMaxTokens,
              "token limit"));
  FeatureSpace space{.version = data.version(),
                     .channels = channels,
                     .max_tokens = data.max_tokens(),
                     .common = {data.common().begin(), data.common().end()},
                     .counters = {data.counters().begin(), data.counters().end()}};
  for (const stored::FeatureData::Knots& knots : data.knots()) {
    const auto& values = knots.values();
    SC_RETURN_IF_ERROR(Require(
        !values.empty() && AllFinite(values) && StrictlyRising(values.begin(), values.end()),
        "quantiles"));
    space.knots[knots.quantity()] = {values.begin(), values.end()};
  }
  return space;
}

void Encode(const Neighbours& neighbours, stored::NeighbourData& data) {
  for (const auto& signature : neighbours.normal) Fill(signature, data.mutable_normal());
  for (const auto& signature : neighbours.attacks) Fill(signature, data.mutable_attacks());
}

absl::StatusOr<Neighbours> Decode(const stored::NeighbourData& data) {
  constexpr int kWords = std::tuple_size_v<Neighbours::Signature>;
  Neighbours neighbours;
  for (const auto& [words, set] :
       {std::pair(&data.normal(), &neighbours.normal), {&data.attacks(), &neighbours.attacks}}) {
    SC_RETURN_IF_ERROR(Require(words->size() % kWords == 0, "neighbours"));
    for (auto word = words->begin(); word != words->end(); word += kWords) {
      std::copy_n(word, kWords, set->emplace_back().begin());
    }
  }
  return neighbours;
}

void Encode(const AttackGuide& guide, stored::GuideData& data) {
  Fill(guide.attacks, data.mutable_attacks());
  Fill(guide.weights, data.mutable_weights());
}

absl::StatusOr<AttackGuide> Decode(const stored::GuideData& data, size_t live_rows) {
  AttackGuide guide{.attacks = {data.attacks().begin(), data.attacks().end()},
                    .weights = {data.weights().begin(), data.weights().end()}};
  const size_t size = guide.attacks.empty() ? 0 : (live_rows + 1) * guide.columns();
  SC_RETURN_IF_ERROR(Require(guide.weights.size() == size && AllFinite(guide.weights), "guide"));
  return guide;
}

}  // namespace

std::string EncodeModel(const Model& model) {
  stored::ModelData data;
  data.set_format_version(kModelFormatVersion);
  Encode(model.parser, *data.mutable_parser());
  Encode(model.features, *data.mutable_features());
  codec::Encode(model.weights, *data.mutable_weights());
  data.set_threshold(model.threshold);
  data.set_most_lift(model.most_lift);
  codec::Encode(model.normal_logits, *data.mutable_normal_logits());
  Encode(model.neighbours, *data.mutable_neighbours());
  codec::Encode(model.baseline, *data.mutable_baseline());
  Encode(model.guide, *data.mutable_guide());
  return data.SerializeAsString();
}

absl::StatusOr<Model> DecodeModel(absl::string_view bytes) {
  stored::ModelData data;
  SC_RETURN_IF_ERROR(Require(bytes.size() <= std::numeric_limits<int>::max() &&
                                 data.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
                             "encoding"));
  SC_RETURN_IF_ERROR(RequireVersion(data.format_version(), kModelFormatVersion, "format"));
  SC_RETURN_IF_ERROR(Require(data.threshold() >= 0 && data.threshold() <= 1, "threshold"));
  SC_RETURN_IF_ERROR(Require(data.most_lift() >= 0 && std::isfinite(data.most_lift()), "lift"));
  Model model{.threshold = data.threshold(), .most_lift = data.most_lift()};
  SC_ASSIGN_OR_RETURN(model.parser, Decode(data.parser()));
  SC_ASSIGN_OR_RETURN(model.features, Decode(data.features(), data.weights().channels()));
  SC_ASSIGN_OR_RETURN(model.weights, codec::Decode(data.weights()));
  SC_ASSIGN_OR_RETURN(model.normal_logits, codec::Decode(data.normal_logits()));
  SC_ASSIGN_OR_RETURN(model.neighbours, Decode(data.neighbours()));
  SC_ASSIGN_OR_RETURN(model.baseline, codec::Decode(data.baseline()));
  SC_ASSIGN_OR_RETURN(model.guide, Decode(data.guide(), model.weights.embedding.live_rows()));
  return model;
}

}  // namespace sparsecore
