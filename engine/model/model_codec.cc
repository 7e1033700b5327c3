#include "engine/model/model_codec.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/events/parser/roles.h"
#include "engine/model/profile_codec.h"
#include "proto/model.pb.h"

namespace sparsecore {
namespace {

absl::Status Require(bool condition, absl::string_view part) {
  if (condition) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the model is damaged, in its ", part));
}

template <typename Range>
bool AllFinite(const Range& values) {
  return std::all_of(values.begin(), values.end(), [](auto x) { return std::isfinite(x); });
}

template <typename Iterator>
bool StrictlyRising(Iterator begin, Iterator end) {
  return std::adjacent_find(begin, end, std::greater_equal()) == end;
}

template <typename Range, typename Repeated>
void Fill(const Range& from, Repeated* to) {
  to->Add(from.begin(), from.end());
}

template <typename Repeated>
void FillSorted(const absl::flat_hash_set<uint64_t>& from, Repeated* to) {
  Fill(from, to);
  std::sort(to->begin(), to->end());
}

absl::StatusOr<BlockMatrix> DecodeMatrix(const stored::WeightData::Matrix& data,
                                         const MatrixSpec& spec) {
  BlockMatrix matrix{.inputs = spec.inputs,
                     .starts = {data.starts().begin(), data.starts().end()},
                     .block_inputs = {data.block_inputs().begin(), data.block_inputs().end()},
                     .values = {data.values().begin(), data.values().end()},
                     .bias = {data.bias().begin(), data.bias().end()}};
  bool sound = matrix.outputs() == spec.outputs &&
               matrix.starts.size() == spec.outputs / kBlockHeight + 1 && matrix.starts[0] == 0 &&
               std::ranges::is_sorted(matrix.starts) && matrix.starts.back() == matrix.blocks() &&
               matrix.values.size() == matrix.blocks() * kBlockHeight && AllFinite(matrix.values) &&
               AllFinite(matrix.bias);
  for (size_t band = 0; sound && band < matrix.bands(); ++band) {
    const auto begin = matrix.block_inputs.begin() + matrix.starts[band];
    const auto end = matrix.block_inputs.begin() + matrix.starts[band + 1];
    sound = begin == end || (StrictlyRising(begin, end) && end[-1] < spec.inputs);
  }
  SC_RETURN_IF_ERROR(Require(sound, spec.name));
  return matrix;
}

void Encode(const Weights& weights, stored::WeightData& data) {
  const Shape& shape = weights.shape;
  data.set_channels(shape.channels);
  data.set_embedding_width(shape.embedding_width);
  data.set_width(shape.width);
  data.set_layers(shape.layers);
  data.set_heads(shape.heads);
  data.set_feed_forward(shape.feed_forward);
  data.set_head_width(shape.head_width);
  const EmbeddingTable& table = weights.embedding;
  for (uint32_t channel = 0; channel < table.channels(); ++channel) {
    if (table.slots[channel] != EmbeddingTable::kPruned) data.add_live_channels(channel);
  }
  Fill(std::span(table.values).subspan(table.width), data.mutable_embedding());
  for (const BlockMatrix& matrix : weights.matrices) {
    stored::WeightData::Matrix& out = *data.add_matrices();
    Fill(matrix.starts, out.mutable_starts());
    Fill(matrix.block_inputs, out.mutable_block_inputs());
    Fill(matrix.values, out.mutable_values());
    Fill(matrix.bias, out.mutable_bias());
  }
  Fill(weights.readout, data.mutable_readout());
}

absl::StatusOr<Weights> Decode(const stored::WeightData& data) {
  const Shape shape{data.channels(), data.embedding_width(), data.width(),     data.layers(),
                    data.heads(),    data.feed_forward(),    data.head_width()};
  SC_RETURN_IF_ERROR(Require(shape.Validate().ok(), "sizes"));
  Weights weights = Weights::Empty(shape);

  const auto& live = data.live_channels();
  SC_RETURN_IF_ERROR(Require(
      StrictlyRising(live.begin(), live.end()) &&
          (live.empty() || *live.rbegin() < shape.channels) &&
          static_cast<size_t>(data.embedding_size()) == live.size() * shape.embedding_width &&
          AllFinite(data.embedding()),
      "embedding"));
  EmbeddingTable& table = weights.embedding;
  std::vector<bool> mask(table.channels());
  for (const uint32_t channel : live) mask[channel] = true;
  table.slots = SlotMap(mask);
  table.values.insert(table.values.end(), data.embedding().begin(), data.embedding().end());

  const std::vector<MatrixSpec> specs = shape.Matrices();
  SC_RETURN_IF_ERROR(Require(std::ssize(specs) == data.matrices_size(), "layers"));
  for (int i = 0; i < data.matrices_size(); ++i) {
    SC_ASSIGN_OR_RETURN(weights.matrices[i], DecodeMatrix(data.matrices(i), specs[i]));
  }

  SC_RETURN_IF_ERROR(Require(
      std::ssize(weights.readout) == data.readout_size() && AllFinite(data.readout()), "head"));
  weights.readout.assign(data.readout().begin(), data.readout().end());
  return weights;
}

// Far beyond any that is fitted, and small enough that no sum of them overflows.
constexpr float kLargestStored = 1e6;

template <typename Range>
bool AllWithin(const Range& values, float least, float most) {
  return std::all_of(values.begin(), values.end(),
                     [=](float value) { return value >= least && value <= most; });
}

template <typename Value>
void EncodeMap(const absl::flat_hash_map<uint64_t, Value>& map,
               google::protobuf::RepeatedField<uint64_t>& keys,
               google::protobuf::RepeatedField<Value>& values) {
  for (const auto& entry : map) keys.Add(entry.first);
  std::sort(keys.begin(), keys.end());
  for (const uint64_t key : keys) values.Add(map.at(key));
}

template <typename Value>
absl::Status DecodeMap(const google::protobuf::RepeatedField<uint64_t>& keys,
                       const google::protobuf::RepeatedField<Value>& values,
                       absl::flat_hash_map<uint64_t, Value>& map) {
  SC_RETURN_IF_ERROR(Require(keys.size() == values.size(), "baseline"));
  map.reserve(keys.size());
  for (int i = 0; i < keys.size(); ++i) map[keys[i]] = values[i];
  return absl::OkStatus();
}

void Encode(const TailCurve& curve, stored::TailData& data) {
  Fill(curve.values, data.mutable_values());
  Fill(curve.shares, data.mutable_shares());
  data.set_scale(curve.scale);
}

absl::StatusOr<TailCurve> Decode(const stored::TailData& data) {
  if (data.values().empty()) return TailCurve();
  TailCurve curve{.values = {data.values().begin(), data.values().end()},
                  .shares = {data.shares().begin(), data.shares().end()},
                  .scale = data.scale()};
  SC_RETURN_IF_ERROR(Require(curve.values.size() == curve.shares.size() &&
                                 AllWithin(curve.values, -kLargestStored, kLargestStored) &&
                                 StrictlyRising(curve.values.begin(), curve.values.end()) &&
                                 AllWithin(curve.shares, 1e-12F, 1) && curve.shares.front() == 1 &&
                                 StrictlyRising(curve.shares.rbegin(), curve.shares.rend()) &&
                                 curve.scale >= TailCurve::kLeastScale &&
                                 curve.scale <= kLargestStored,
                             "calibration"));
  return curve;
}

void Encode(const Baseline& baseline, stored::BaselineData& data) {
  for (const auto& [map, out] : {std::pair(&baseline.answers, data.mutable_answers()),
                                 {&baseline.families, data.mutable_families()}}) {
    EncodeMap(*map, *out->mutable_keys(), *out->mutable_values());
  }
  FillSorted(baseline.excuses, data.mutable_excuses());
  FillSorted(baseline.excused, data.mutable_excused());
  Fill(baseline.kinds.least_marks, data.mutable_least_marks());
  EncodeMap(baseline.kinds.kinds_by_mark, *data.mutable_marks(), *data.mutable_mark_kinds());
  for (const TailCurve& curve : baseline.by_kind) Encode(curve, *data.add_by_kind());
  Encode(baseline.all_kinds, *data.mutable_all_kinds());
  for (const Schema::Layout& layout : baseline.schema.layouts()) {
    stored::BaselineData::Layout& out = *data.add_layouts();
    for (const Schema::Column& column : layout.columns) {
      stored::BaselineData::Layout::Column& saved = *out.add_columns();
      saved.set_name(column.name);
      saved.set_usual(column.usual);
    }
  }
  if (baseline.held_out_events > 0) {
    for (const auto& [strengths] : baseline.unseen) {
      Fill(strengths, data.add_unseen()->mutable_values());
    }
  }
  FillSorted(baseline.activities, data.mutable_activities());
  data.set_held_out_events(baseline.held_out_events);
  FillSorted(baseline.sources, data.mutable_sources());
}

absl::StatusOr<Baseline> Decode(const stored::BaselineData& data) {
  Baseline baseline{
      .excuses = {data.excuses().begin(), data.excuses().end()},
      .excused = {data.excused().begin(), data.excused().end()},
      .kinds = {.least_marks = {data.least_marks().begin(), data.least_marks().end()}}};
  for (const auto& [in, map] :
       {std::pair(&data.answers(), &baseline.answers), {&data.families(), &baseline.families}}) {
    SC_RETURN_IF_ERROR(Require(AllWithin(in->values(), 0, kLargestStored), "baseline"));
    SC_RETURN_IF_ERROR(DecodeMap(in->keys(), in->values(), *map));
  }
  SC_RETURN_IF_ERROR(Require(baseline.kinds.size() <= LogKinds::kMaxKinds &&
                                 data.by_kind_size() == data.least_marks_size(),
                             "kinds of log"));
  SC_RETURN_IF_ERROR(DecodeMap(data.marks(), data.mark_kinds(), baseline.kinds.kinds_by_mark));
  for (const stored::TailData& curve : data.by_kind()) {
    SC_ASSIGN_OR_RETURN(baseline.by_kind.emplace_back(), Decode(curve));
  }
  SC_ASSIGN_OR_RETURN(baseline.all_kinds, Decode(data.all_kinds()));
  for (const stored::BaselineData::Layout& layout : data.layouts()) {
    std::vector<Schema::Column> columns;
    for (const auto& column : layout.columns()) {
      SC_RETURN_IF_ERROR(
          Require(column.name().size() <= kMaxNameBytes && column.usual().size() <= kMaxValueBytes,
                  "schema"));
      columns.push_back({column.name(), column.usual()});
    }
    SC_RETURN_IF_ERROR(Require(columns.size() <= kMaxFields, "schema"));
    baseline.schema.Add(std::move(columns));
  }
  for (int sort = 0; sort < std::min<int>(data.unseen_size(), kUnseenSorts); ++sort) {
    const auto& strengths = data.unseen(sort).values();
    SC_RETURN_IF_ERROR(
        Require(AllWithin(strengths, 0, 100) && std::ranges::is_sorted(strengths, std::greater()),
                "calibration"));
    baseline.unseen[sort].strengths = {strengths.begin(), strengths.end()};
  }
  baseline.activities = {data.activities().begin(), data.activities().end()};
  baseline.held_out_events = data.held_out_events();
  baseline.sources = {data.sources().begin(), data.sources().end()};
  return baseline;
}

absl::Status RequireVersion(uint32_t version, uint32_t known, absl::string_view part) {
  SC_RETURN_IF_ERROR(Require(version > 0, absl::StrCat(part, " version")));
  if (version == known) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the model has ", part, " version ", version, " and this release reads ",
                   version > known ? "up to " : "only ", known,
                   version > known ? "; upgrade SparseCore" : "; train the model again"));
}

void Encode(const ParserSettings& parser, stored::ParserData& data) {
  data.set_version(parser.version());
  data.set_label_field(parser.label_field);
  data.set_time_field(parser.time_field);
  data.set_source_field(parser.source_field);
  data.set_message_field(parser.message_field);
  Fill(parser.ignored_fields, data.mutable_ignored_fields());
  data.set_date_order(static_cast<uint32_t>(parser.date_order));
  for (const SourceRule& rule : parser.source_rules) data.add_source_rules(ToString(rule));
  Fill(parser.normal_labels, data.mutable_normal_labels());
  if (!parser.inference) return;
  data.set_label_chosen(parser.inference->label_chosen);
  data.set_time_chosen(parser.inference->time_chosen);
  data.set_source_chosen(parser.inference->source_chosen);
  Fill(parser.inference->word_slots, data.mutable_word_slots());
  for (const UsualRow& row : parser.inference->usual_rows) {
    stored::ParserData::UsualRow& stored_row = *data.add_usual_rows();
    stored_row.set_topic(row.topic);
    stored_row.set_series(row.series);
    Fill(row.names, stored_row.mutable_names());
  }
}

absl::StatusOr<ParserSettings> Decode(const stored::ParserData& data) {
  std::optional<Inference> inference;
  if (data.version() != 2) {
    SC_RETURN_IF_ERROR(RequireVersion(data.version(), ParserSettings().version(), "parser"));
    SC_RETURN_IF_ERROR(Require(std::ranges::is_sorted(data.word_slots()), "word slots"));
    inference = {.label_chosen = data.label_chosen(),
                 .time_chosen = data.time_chosen(),
                 .source_chosen = data.source_chosen(),
                 .word_slots = {data.word_slots().begin(), data.word_slots().end()}};
    for (const stored::ParserData::UsualRow& row : data.usual_rows()) {
      SC_RETURN_IF_ERROR(
          Require(row.names().size() <= int{Outline::kMaxMeasurements}, "usual rows"));
      inference->usual_rows.push_back(
          {row.topic(), row.series(), {row.names().begin(), row.names().end()}});
    }
  }
  SC_RETURN_IF_ERROR(
      Require(data.date_order() <= static_cast<uint32_t>(DateOrder::kMonthFirst), "date order"));
  return ParserSettings{
      .label_field = data.label_field(),
      .time_field = data.time_field(),
      .source_field = data.source_field(),
      .message_field = data.message_field(),
      .ignored_fields = {data.ignored_fields().begin(), data.ignored_fields().end()},
      .date_order = static_cast<DateOrder>(data.date_order()),
      .source_rules = ParseSourceRules(data.source_rules()),
      .normal_labels = {data.normal_labels().begin(), data.normal_labels().end()},
      .inference = std::move(inference)};
}

void Encode(const Forest& forest, stored::ForestData& data) {
  data.mutable_inputs()->Resize(static_cast<int>(forest.inputs.size()), 0);
  for (const auto& [feature, input] : forest.inputs) {
    data.set_inputs(static_cast<int>(input), feature);
  }
  for (const Forest::Tree& tree : forest.trees) {
    for (const auto [input, cut] : tree.splits) {
      data.add_split_inputs(input);
      data.add_cuts(cut);
    }
    Fill(tree.leaves, data.mutable_leaves());
  }
}

absl::Status Decode(const stored::ForestData& data, Forest& forest) {
  for (const uint64_t feature : data.inputs()) forest.inputs.emplace(feature, forest.inputs.size());
  const int nodes = data.leaves_size();
  SC_RETURN_IF_ERROR(
      Require(forest.inputs.size() <= Forest::kMaxInputs && nodes % Forest::kLeaves == 0 &&
                  data.cuts_size() == nodes && data.split_inputs_size() == nodes &&
                  AllWithin(data.leaves(), -kLargestStored, kLargestStored) &&
                  std::ranges::all_of(data.split_inputs(),
                                      [&](uint32_t input) { return input < forest.inputs.size(); }),
              "forest"));
  forest.trees.resize(nodes / Forest::kLeaves);
  for (int node = 0; node < nodes; ++node) {
    Forest::Tree& tree = forest.trees[node / Forest::kLeaves];
    tree.splits[node % Forest::kLeaves] = {data.split_inputs(node), data.cuts(node)};
    tree.leaves[node % Forest::kLeaves] = data.leaves(node);
  }
  return absl::OkStatus();
}

void Encode(const FeatureSpace& space, stored::FeatureData& data) {
  data.set_version(space.version());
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
  if (!space.forest.empty()) Encode(space.forest, *data.mutable_forest());
  if (!space.lesson_forest.empty()) Encode(space.lesson_forest, *data.mutable_lesson_forest());
}

absl::StatusOr<FeatureSpace> Decode(const stored::FeatureData& data, size_t channels) {
  if (data.version() != 2) {
    SC_RETURN_IF_ERROR(RequireVersion(data.version(), FeatureSpace().version(), "featuriser"));
  }
  SC_RETURN_IF_ERROR(
      Require(data.max_tokens() >= FeatureSpace::kMinTokens && data.max_tokens() <= kMaxTokens,
              "token limit"));
  FeatureSpace space{.channels = channels,
                     .max_tokens = data.max_tokens(),
                     .hashes_signals = data.version() > 2,
                     .common = {data.common().begin(), data.common().end()},
                     .counters = {data.counters().begin(), data.counters().end()}};
  for (const stored::FeatureData::Knots& knots : data.knots()) {
    const auto& values = knots.values();
    SC_RETURN_IF_ERROR(Require(
        !values.empty() && AllFinite(values) && StrictlyRising(values.begin(), values.end()),
        "quantiles"));
    space.knots[knots.quantity()] = {values.begin(), values.end()};
  }
  SC_RETURN_IF_ERROR(Decode(data.forest(), space.forest));
  SC_RETURN_IF_ERROR(Decode(data.lesson_forest(), space.lesson_forest));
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

void Encode(const SurrogateExplainer& surrogate, stored::GuideData& data) {
  Fill(surrogate.attacks, data.mutable_attacks());
  Fill(surrogate.weights, data.mutable_weights());
}

absl::StatusOr<SurrogateExplainer> Decode(const stored::GuideData& data, size_t live_rows) {
  SurrogateExplainer surrogate{.attacks = {data.attacks().begin(), data.attacks().end()},
                               .weights = {data.weights().begin(), data.weights().end()}};
  const size_t size = surrogate.attacks.empty() ? 0 : (live_rows + 1) * surrogate.columns();
  SC_RETURN_IF_ERROR(
      Require(surrogate.weights.size() == size && AllFinite(surrogate.weights), "guide"));
  return surrogate;
}

}  // namespace

std::string EncodeModel(const Model& model) {
  stored::ModelData data;
  data.set_format_version(kModelFormatVersion);
  Encode(model.parser, *data.mutable_parser());
  Encode(model.features, *data.mutable_features());
  Encode(model.weights, *data.mutable_weights());
  data.set_threshold(model.threshold);
  data.set_most_lift(model.most_lift);
  data.set_lift_fades(model.lift_fades);
  Encode(model.normal_logits, *data.mutable_normal_logits());
  Encode(model.neighbours, *data.mutable_neighbours());
  Encode(model.baseline, *data.mutable_baseline());
  Encode(model.surrogate, *data.mutable_guide());
  if (!model.profile.empty()) EncodeProfile(model.profile, *data.mutable_profile());
  return data.SerializeAsString();
}

absl::StatusOr<Model> DecodeModel(absl::string_view bytes) {
  stored::ModelData data;
  SC_RETURN_IF_ERROR(Require(bytes.size() <= std::numeric_limits<int>::max() &&
                                 data.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
                             "encoding"));
  if (data.format_version() != 1) {
    SC_RETURN_IF_ERROR(RequireVersion(data.format_version(), kModelFormatVersion, "format"));
  }
  SC_RETURN_IF_ERROR(Require(data.threshold() >= 0 && data.threshold() <= 1, "threshold"));
  SC_RETURN_IF_ERROR(Require(data.most_lift() >= 0 && std::isfinite(data.most_lift()), "lift"));
  Model model{.threshold = data.threshold(),
              .most_lift = data.most_lift(),
              .lift_fades = data.lift_fades()};
  SC_ASSIGN_OR_RETURN(model.parser, Decode(data.parser()));
  SC_ASSIGN_OR_RETURN(model.features, Decode(data.features(), data.weights().channels()));
  SC_ASSIGN_OR_RETURN(model.weights, Decode(data.weights()));
  SC_ASSIGN_OR_RETURN(model.normal_logits, Decode(data.normal_logits()));
  SC_ASSIGN_OR_RETURN(model.neighbours, Decode(data.neighbours()));
  SC_ASSIGN_OR_RETURN(model.baseline, Decode(data.baseline()));
  SC_ASSIGN_OR_RETURN(model.surrogate, Decode(data.guide(), model.weights.embedding.live_rows()));
  std::optional<Profile> profile = DecodeProfile(data.profile());
  if (!profile) return Require(false, "profile");
  model.profile = *std::move(profile);
  return model;
}

}  // namespace sparsecore
