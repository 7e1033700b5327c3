#include "engine/model/model_codec.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "proto/model.pb.h"

namespace sparsecore {
namespace {

absl::Status Require(bool condition, absl::string_view part) {
  if (condition) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the model is damaged, in its ", part));
}

absl::Status RequireVersion(uint32_t version, uint32_t newest, absl::string_view part) {
  if (version <= newest) return Require(version > 0, absl::StrCat(part, " version"));
  return absl::FailedPreconditionError(absl::StrCat("the model has ", part, " version ", version,
                                                    " and this release reads up to ", newest,
                                                    "; upgrade SparseCore"));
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

void Encode(const ParserSettings& parser, stored::ParserData& data) {
  data.set_version(parser.version);
  data.set_label_field(parser.label_field);
  data.set_time_field(parser.time_field);
  data.set_source_field(parser.source_field);
  data.set_message_field(parser.message_field);
  Fill(parser.ignored_fields, data.mutable_ignored_fields());
  data.set_date_order(static_cast<uint32_t>(parser.date_order));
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
      .date_order = static_cast<DateOrder>(data.date_order())};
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

absl::StatusOr<BlockMatrix> Decode(const stored::WeightData::Matrix& data, const MatrixSpec& spec) {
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
  for (int i = 0; i < live.size(); ++i) table.slots[live[i]] = i + 1;
  table.values.insert(table.values.end(), data.embedding().begin(), data.embedding().end());

  const std::vector<MatrixSpec> specs = shape.Matrices();
  SC_RETURN_IF_ERROR(Require(std::ssize(specs) == data.matrices_size(), "layers"));
  for (int i = 0; i < data.matrices_size(); ++i) {
    SC_ASSIGN_OR_RETURN(weights.matrices[i], Decode(data.matrices(i), specs[i]));
  }

  SC_RETURN_IF_ERROR(Require(
      std::ssize(weights.readout) == data.readout_size() && AllFinite(data.readout()), "head"));
  weights.readout.assign(data.readout().begin(), data.readout().end());
  return weights;
}

}  // namespace

std::string EncodeModel(const Model& model) {
  stored::ModelData data;
  data.set_format_version(kModelFormatVersion);
  Encode(model.parser, *data.mutable_parser());
  Encode(model.features, *data.mutable_features());
  Encode(model.weights, *data.mutable_weights());
  data.set_threshold(model.threshold);
  return data.SerializeAsString();
}

absl::StatusOr<Model> DecodeModel(absl::string_view bytes) {
  stored::ModelData data;
  SC_RETURN_IF_ERROR(Require(bytes.size() <= std::numeric_limits<int>::max() &&
                                 data.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
                             "encoding"));
  SC_RETURN_IF_ERROR(RequireVersion(data.format_version(), kModelFormatVersion, "format"));
  SC_RETURN_IF_ERROR(Require(data.threshold() >= 0 && data.threshold() <= 1, "threshold"));
  Model model{.threshold = data.threshold()};
  SC_ASSIGN_OR_RETURN(model.parser, Decode(data.parser()));
  SC_ASSIGN_OR_RETURN(model.features, Decode(data.features(), data.weights().channels()));
  SC_ASSIGN_OR_RETURN(model.weights, Decode(data.weights()));
  return model;
}

}  // namespace sparsecore
