#include "engine/features/outline.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "engine/base/hash.h"
#include "engine/features/text/cues.h"
#include "engine/features/tokenised_event.h"

namespace sparsecore {
namespace {

// The last word of a name, as in "event.action" and "src_port".
absl::string_view LastPart(absl::string_view name) {
  return name.substr(name.find_last_of("._- ") + 1);
}

bool IsListed(absl::string_view word, std::initializer_list<absl::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

bool EndsInOneOf(absl::string_view name, std::initializer_list<absl::string_view> endings) {
  return std::ranges::any_of(
      endings, [name](absl::string_view ending) { return absl::EndsWith(name, ending); });
}

bool StartsAsAName(absl::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]);
}

// A number that is too large for the features, as a controller's largest float is.
std::optional<double> HugeNumber(absl::string_view text) {
  constexpr double kHuge = 1e37;
  double number = 0;
  if (text.empty() ||
      (StartsAsAName(text) && text[0] != '-' && !absl::StartsWithIgnoreCase(text, "inf")) ||
      !absl::SimpleAtod(text, &number) || !(std::abs(number) > kHuge)) {
    return std::nullopt;
  }
  // An id of hexadecimal digits can have just one e.
  const bool is_float = absl::StrContains(text, '.') || absl::StrContains(text, '+') ||
                        StartsAsAName(text) || text.size() <= 5;
  return is_float ? std::optional(std::copysign(kHuge, number)) : std::nullopt;
}

void AddMeasurement(uint64_t subject, double number, Place place, Outline& outline) {
  const auto name = static_cast<uint32_t>(subject >> 32);
  // Of a repeated field, the first counts.
  const bool repeated = !outline.measurements.empty() && outline.measurements.back().name == name;
  if (repeated || outline.measurements.size() == Outline::kMaxMeasurements) return;
  outline.measurements.push_back({name, static_cast<float>(number), place});
}

}  // namespace

absl::string_view TextAt(Place place, const Event& event, const TokenisedEvent& tokenised) {
  if (place.origin == Place::Origin::kField) return event.fields[place.index].value;
  const TokenisedValue& value = tokenised.values()[place.index];
  return value.span.In(event.fields[value.field].value);
}

OutlineReader::Use OutlineReader::UseOf(absl::string_view written, uint64_t hash) {
  constexpr size_t kMostKnown = 4096;
  if (const auto known = known_names_.find(hash); known != known_names_.end()) return known->second;
  if (known_names_.size() == kMostKnown) known_names_.clear();
  return known_names_[hash] = ReadUse(written);
}

OutlineReader::Use OutlineReader::ReadUse(absl::string_view written) {
  const std::string name = absl::AsciiStrToLower(written);
  const absl::string_view last = LastPart(name);
  Use use = Use::kNone;
  if (NamesAUser(name) || EndsInOneOf(name, {"user.name", "operator"})) {
    use = Use::kUser;
  } else if (EndsInOneOf(name, {"port", "orig_p", "resp_p", "端口"}) ||
             IsListed(name, {"spt", "dpt"})) {
    use = Use::kPort;
  } else if (IsListed(last, {"action", "act", "result", "outcome", "func", "function", "method",
                             "operation", "disposition", "signature", "eventid", "动作"}) ||
             EndsInOneOf(name, {"event_id", "event id", "event.code", "event_type", "function_code",
                                "status_code", "sc-status"})) {
    use = Use::kAction;
  } else if (IsListed(last, {"tag", "tagname", "varname", "point", "register", "address", "unit",
                             "slave", "item", "metric", "sensor", "variable", "ioa", "topic"}) ||
             EndsInOneOf(name,
                         {"tag_name", "tag name", "unit_id", "node_id", "nodeid", "point_id"})) {
    use = Use::kTag;
  } else if (IsListed(last, {"session", "sessionid", "txn", "transaction", "traceid"}) ||
             EndsInOneOf(name,
                         {"session_id", "session.id", "trace_id", "trace.id", "transaction_id",
                          "transaction.id", "request_id", "job_id", "batch_id", "order_id"})) {
    use = Use::kSession;
  }
  return use;
}

bool OutlineReader::AddByUse(Use use, Entity entity, Outline& outline) {
  switch (use) {
    case Use::kNone:
      return false;
    case Use::kSession:
      if (!outline.session) outline.session = entity;
      return true;
    case Use::kUser:
      entity.role = EntityRole::kUser;
      break;
    case Use::kPort:
      entity.role = EntityRole::kPort;
      break;
    case Use::kAction:
      entity.role = EntityRole::kAction;
      outline.activity = Combine(outline.activity, entity.value);
      outline.topic = Combine(outline.topic, entity.value);
      break;
    case Use::kTag:
      tags_ = Combine(tags_, entity.value);
      if (!outline.tag) outline.tag = entity.place;
      break;
  }
  outline.entities.push_back(entity);
  return true;
}

void OutlineReader::AddFields(const Event& event, const TokenisedEvent& tokenised,
                              Outline& outline) {
  static const uint64_t kMessage = HashBytes(kRawLineField);
  uint64_t previous = 0;
  for (const TokenisedField& field : tokenised.fields()) {
    if (std::exchange(previous, field.name) == field.name) continue;
    outline.activity = Combine(outline.activity, field.name);
    const auto [name, text] = event.fields[field.index];
    const Use use = UseOf(name, field.name);
    const Place place = {Place::Origin::kField, field.index};
    const bool is_number = field.kind == TokenisedField::Kind::kNumber;
    if (is_number && use == Use::kNone) {
      AddMeasurement(field.name, field.number, place, outline);
      continue;
    }
    if (const std::optional<double> huge = use == Use::kNone ? HugeNumber(text) : std::nullopt) {
      AddMeasurement(field.name, *huge, place, outline);
      continue;
    }
    if (field.name == kMessage || (use == Use::kNone && field.pieces != 1)) continue;
    const Entity entity = {field.name, is_number ? field.value : HashBytes(text), place};
    const std::optional<ValueType> type = is_number ? std::nullopt : TypeOf(text);
    if (type == ValueType::kAddress) {
      outline.entities.push_back({entity.subject, entity.value, place, EntityRole::kAddress});
    } else if (!AddByUse(use, entity, outline) && !type) {
      // Its value as a feature, which leaves out long numbers and ids.
      outline.entities.push_back({field.name, field.value, place});
      other_words_ = Combine(other_words_, field.value);
    }
  }
}

void OutlineReader::AddValues(const Event& event, const TokenisedEvent& tokenised,
                              Outline& outline) {
  const std::span<const TokenisedValue> values = tokenised.values();
  for (uint32_t index = 0; index < values.size(); ++index) {
    const TokenisedValue& value = values[index];
    if (value.type == ValueType::kTime) continue;
    Entity entity = {value.slot, value.hash, {Place::Origin::kValue, index}};
    const absl::string_view key = value.key.In(event.fields[value.field].value);
    if (value.is_identity()) {
      entity.role = value.type == ValueType::kUser   ? EntityRole::kUser
                    : value.type == ValueType::kPort ? EntityRole::kPort
                                                     : EntityRole::kAddress;
      outline.entities.push_back(entity);
    } else if (!key.empty() && AddByUse(UseOf(key, value.slot), entity, outline)) {
      continue;
    } else if (value.type == ValueType::kNumber) {
      AddMeasurement(value.slot, value.number, entity.place, outline);
    } else if (value.type == ValueType::kWord || value.type == ValueType::kQuoted ||
               value.type == ValueType::kPath || value.type == ValueType::kUrl) {
      outline.entities.push_back(entity);
    }
  }
}

void OutlineReader::Read(const Event& event, const TokenisedEvent& tokenised, uint64_t wording,
                         Outline& outline) {
  outline.activity = outline.topic = wording;
  outline.session.reset();
  outline.tag.reset();
  outline.entities.clear();
  outline.measurements.clear();
  tags_ = other_words_ = 0;
  AddFields(event, tokenised, outline);
  AddValues(event, tokenised, outline);
  outline.topic = Combine(outline.topic, tags_);
  // A lone number is of whatever the words beside it name.
  outline.series = Combine(outline.activity, tags_, outline.is_narrow() ? other_words_ : 0);
  for (const Measurement& measurement : outline.measurements) {
    outline.series = Combine(outline.series, measurement.name);
  }
  if (outline.tag && !StartsAsAName(TextAt(*outline.tag, event, tokenised))) outline.tag.reset();

  std::vector<Entity>& entities = outline.entities;
  // A dash stands for no one.
  std::erase_if(entities, [&](const Entity& entity) {
    return entity.role == EntityRole::kUser && TextAt(entity.place, event, tokenised) == "-";
  });
  // An insertion sort, as they are few and std::stable_sort allocates.
  for (auto next = entities.begin(); next != entities.end(); ++next) {
    std::rotate(std::ranges::upper_bound(entities.begin(), next, next->role, {}, &Entity::role),
                next, next + 1);
  }
  outline.service_port = 0;
  std::pair<size_t, absl::string_view> lowest = {5, "32768"};  // From there on they are clients'.
  for (const Entity& entity : entities) {
    if (entity.role != EntityRole::kPort) continue;
    const absl::string_view port = TextAt(entity.place, event, tokenised);
    if (std::pair(port.size(), port) >= lowest) continue;
    lowest = {port.size(), port};
    outline.service_port = entity.value;
  }
  entities.resize(std::min(entities.size(), Outline::kMaxEntities));
}

}  // namespace sparsecore
