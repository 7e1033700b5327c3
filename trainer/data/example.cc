#include "trainer/data/example.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "proto/model.pb.h"

namespace sparsecore {
namespace {

bool DecodeSnapshot(const stored::ExampleData& data, Snapshot& snapshot) {
  const int traces = data.trace_names_size();
  const auto finite = [](float value) { return std::isfinite(value); };
  if (data.shapes_size() > Snapshot::kDepth || data.gaps_size() != data.shapes_size() ||
      data.trace_previous_size() != traces || data.trace_steps_size() != traces ||
      data.trace_states_size() != traces || !std::ranges::all_of(data.gaps(), finite) ||
      !std::ranges::all_of(data.trace_steps(), finite)) {
    return false;
  }
  snapshot.depth = static_cast<uint8_t>(data.shapes_size());
  std::ranges::copy(data.shapes(), snapshot.shapes.begin());
  std::ranges::copy(data.gaps(), snapshot.gaps.begin());
  snapshot.fields.reserve(traces);
  for (int i = 0; i < traces; ++i) {
    const uint32_t state = data.trace_states(i);
    snapshot.fields.push_back({.name = data.trace_names(i),
                               .previous = data.trace_previous(i),
                               .step = data.trace_steps(i),
                               .age = static_cast<uint8_t>(state & 0xf),
                               .change = static_cast<Change>(state >> 4 & 0xf),
                               .run = static_cast<uint8_t>(state >> 8),
                               .held = static_cast<uint8_t>(state >> 16),
                               .calm = static_cast<uint8_t>(state >> 24)});
    if (snapshot.fields.back().age > snapshot.depth) return false;
  }
  return snapshot.signals.Decode(data.signals());
}

// Only the label of `example` is used.
std::string EncodeParts(const Record& record, const Snapshot& history, const Example& example) {
  // In a storm of alerts, allocating each field's message would be most of the work.
  constexpr size_t kMostReusedBytes = 4096;
  thread_local stored::ExampleData reused;
  stored::ExampleData fresh;
  const size_t bytes = record.byte_size() + record.size();
  stored::ExampleData& data = bytes <= kMostReusedBytes ? reused : fresh;
  data.Clear();
  for (size_t i = 0; i < record.size(); ++i) {
    const auto [name, value] = record[i];
    stored::ExampleData::Field& field = *data.add_fields();
    field.mutable_name()->assign(name.data(), name.size());  // set_name() would copy it twice.
    field.mutable_value()->assign(value.data(), value.size());
  }
  if (const auto time = record.time_micros()) data.set_time_micros(*time);
  data.set_attack(example.attack);
  data.set_feedback_id(example.feedback_id);
  data.set_misjudged(example.misjudged);
  data.mutable_shapes()->Add(history.shapes.begin(), history.shapes.begin() + history.depth);
  data.mutable_gaps()->Add(history.gaps.begin(), history.gaps.begin() + history.depth);
  for (const FieldTrace& trace : history.fields) {
    data.add_trace_names(trace.name);
    data.add_trace_previous(trace.previous);
    data.add_trace_steps(trace.step);
    data.add_trace_states(trace.age | static_cast<uint32_t>(trace.change) << 4 | trace.run << 8 |
                          trace.held << 16 | static_cast<uint32_t>(trace.calm) << 24);
  }
  history.signals.Encode(*data.mutable_signals());
  return data.SerializeAsString();
}

}  // namespace

std::string EncodeExample(const Example& example) {
  return EncodeParts(example.record, example.history, example);
}

std::string EncodeExample(const Record& record, const Snapshot& history) {
  return EncodeParts(record, history, {});
}

absl::StatusOr<Example> DecodeExample(absl::string_view bytes) {
  stored::ExampleData data;
  Example example;
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !data.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !DecodeSnapshot(data, example.history)) {
    return absl::DataLossError("a stored event is damaged");
  }
  Record record;
  for (const stored::ExampleData::Field& field : data.fields()) {
    record.Add(field.name(), field.value());
  }
  if (data.has_time_micros()) record.set_time_micros(data.time_micros());
  example.record = record;  // A copy has no room to spare, and a Memory holds 40,000 of these.
  example.attack = data.attack();
  example.feedback_id = data.feedback_id();
  example.misjudged = data.misjudged();
  return example;
}

}  // namespace sparsecore
