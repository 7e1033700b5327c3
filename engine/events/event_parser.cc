#include "engine/events/event_parser.h"

#include <algorithm>
#include <array>
#include <string>

#include "engine/base/status.h"
#include "engine/events/formats/json_flattener.h"
#include "engine/events/limits.h"
#include "engine/events/values/label.h"
#include "engine/events/values/text.h"
#include "engine/events/values/timestamp.h"

namespace sparsecore {
namespace {

enum class Role : uint8_t { kFeature, kIgnored, kLabel, kTime, kSource, kMessage };

// Whether `name` is the setting's field, or one nested in it.
bool IsWithin(absl::string_view name, absl::string_view setting) {
  const size_t size = Trim(setting).size();
  return IsNamed(name.substr(0, size), setting) && (name.size() == size || name[size] == '.');
}

bool IsIgnored(absl::string_view name, const ParserSettings& settings) {
  for (const std::string& ignored : settings.ignored_fields) {
    if (IsWithin(name, ignored)) return true;
  }
  return false;
}

// Whether the last part of a dotted name is `leaf`.
bool HasLeaf(absl::string_view name, absl::string_view leaf) {
  if (name.size() < leaf.size()) return false;
  const size_t start = name.size() - leaf.size();
  return (start == 0 || name[start - 1] == '.') && IsNamed(name.substr(start), leaf);
}

// The settings' names for the roles, trimmed once an event rather than once a field.
class Roles {
 public:
  explicit Roles(const ParserSettings& settings)
      : settings_(settings),
        label_(Trim(settings.label_field)),
        time_(Trim(settings.time_field)),
        source_(Trim(settings.source_field)),
        message_(Trim(settings.message_field)) {}

  const ParserSettings& settings() const { return settings_; }

  Role Of(absl::string_view name) const {
    if (IsIgnored(name, settings_)) return Role::kIgnored;
    if (IsNamed(name, label_)) return Role::kLabel;
    if (IsNamed(name, time_)) return Role::kTime;
    if (IsNamed(name, source_)) return Role::kSource;
    if (IsNamed(name, message_) || IsNamed(name, kRawLineField)) return Role::kMessage;
    // A second label, nested or beside the chosen one, would give the answer away.
    if (HasLeaf(name, label_) || HasLeaf(name, "label")) return Role::kIgnored;
    return Role::kFeature;
  }

 private:
  const ParserSettings& settings_;
  absl::string_view label_;
  absl::string_view time_;
  absl::string_view source_;
  absl::string_view message_;
};

// The nearest cut at or after `at` that splits no UTF-8 character.
size_t CharacterBoundary(absl::string_view text, size_t at) {
  for (int skipped = 0; skipped < 3 && (text[at] & 0xc0) == 0x80; ++skipped) ++at;
  return at;
}

}  // namespace

class EventParser::Impl {
 public:
  absl::Status Parse(const Record& record, const ParserSettings& settings, Event& event) {
    event.format = "fields";
    event.fields.Clear();
    event.time_micros.reset();
    event.source.clear();
    event.attack.reset();
    event.truncated = false;

    if (record.byte_size() > kMaxRecordBytes) {
      return PastLimitError("the event", kMaxRecordBytes, "bytes", "shorten it or split it");
    }
    const Roles roles(settings);
    // A whole line is parsed even if the settings give the name "message" another role.
    if (record.size() == 1 && record[0].name == kRawLineField) {
      return AddLine(Trim(record[0].value), roles, 0, event);
    }
    return AddRecord(record, roles, 0, event);
  }

 private:
  // Messages come last, so that a label, time or source outside one wins over those inside it.
  absl::Status AddRecord(const Record& record, const Roles& roles, size_t depth, Event& event) {
    size_t first_message = record.size();
    for (size_t i = 0; i < record.size(); ++i) {
      const Field field = {Trim(record[i].name), Trim(record[i].value)};
      if (field.value.empty()) continue;
      const Role role = roles.Of(field.name);
      if (role == Role::kMessage) first_message = std::min(first_message, i);
      SC_RETURN_IF_ERROR(role == Role::kFeature ? AddField(field, event)
                                                : SetRole(role, field, roles.settings(), event));
    }
    for (size_t i = first_message; i < record.size(); ++i) {
      if (roles.Of(Trim(record[i].name)) != Role::kMessage) continue;
      SC_RETURN_IF_ERROR(AddLine(Trim(record[i].value), roles, depth, event));
    }
    return absl::OkStatus();
  }

  // Each format in turn gets to split the line into a record. What none of them reads is text.
  absl::Status AddLine(absl::string_view line, const Roles& roles, size_t depth, Event& event) {
    if (depth == kMaxMessageDepth) {
      return PastLimitError("the nesting of messages", kMaxMessageDepth, "levels",
                            "have the sender unwrap them");
    }
    Record& inner = inner_records_[depth];
    SC_ASSIGN_OR_RETURN(const bool is_json, json_.Flatten(line, inner));
    if (depth == 0) event.format = is_json ? "json" : "text";
    if (is_json) return AddRecord(inner, roles, depth + 1, event);
    if (line.empty()) return absl::OkStatus();
    return AddField({kRawLineField, line}, event);
  }

  // The first field to claim a role keeps it.
  static absl::Status SetRole(Role role, Field field, const ParserSettings& settings,
                              Event& event) {
    if (role == Role::kLabel && !event.attack.has_value()) {
      if (field.value.size() > kMaxLabelBytes) {
        return PastLimitError(absl::StrCat("the label ", QuoteForError(field.value)),
                              kMaxLabelBytes, "bytes", "name another field with --label-field");
      }
      event.attack = ParseLabel(field.value);
    } else if (role == Role::kTime && !event.time_micros.has_value()) {
      SC_ASSIGN_OR_RETURN(event.time_micros, ParseTimestamp(field.value, settings.date_order));
    } else if (role == Role::kSource && event.source.empty()) {
      if (field.value.size() > kMaxSourceBytes) {
        return PastLimitError(absl::StrCat("the source ", QuoteForError(field.value)),
                              kMaxSourceBytes, "bytes", "name another field with --source-field");
      }
      event.source.assign(field.value.data(), field.value.size());
    }
    return absl::OkStatus();
  }

  absl::Status AddField(Field field, Event& event) {
    if (event.fields.size() == kMaxFields) {
      return PastLimitError("the event", kMaxFields, "fields", "drop some with --ignore-field");
    }
    if (field.name.size() > kMaxNameBytes) {
      return PastLimitError(absl::StrCat("the name ", QuoteForError(field.name)), kMaxNameBytes,
                            "bytes", "shorten it");
    }
    if (field.value.size() > kMaxValueBytes) {
      field.value = HeadAndTail(field.value);
      event.truncated = true;
    }
    // Spreadsheets write TRUE and Python writes True for JSON's true.
    for (const absl::string_view boolean : {"true", "false"}) {
      if (IsNamed(field.value, boolean)) field.value = boolean;
    }
    event.fields.Add(LowerCase(field.name), field.value);
    return absl::OkStatus();
  }

  absl::string_view LowerCase(absl::string_view name) {
    if (std::ranges::none_of(name, absl::ascii_isupper)) return name;
    lowered_.assign(name.data(), name.size());
    absl::AsciiStrToLower(&lowered_);
    return lowered_;
  }

  // Both ends, because padding in front is the cheapest way to push a payload past a cut.
  absl::string_view HeadAndTail(absl::string_view value) {
    constexpr size_t kEndBytes = kMaxValueBytes / 2 - 4;
    shortened_.clear();
    absl::StrAppend(&shortened_, value.substr(0, CharacterBoundary(value, kEndBytes)), " ",
                    value.substr(CharacterBoundary(value, value.size() - kEndBytes)));
    return shortened_;
  }

  JsonFlattener json_;
  std::array<Record, kMaxMessageDepth> inner_records_;
  std::string lowered_;
  std::string shortened_;
};

EventParser::EventParser() : impl_(std::make_unique<Impl>()) {}
EventParser::~EventParser() = default;

absl::Status EventParser::Parse(const Record& record, const ParserSettings& settings,
                                Event& event) {
  return impl_->Parse(record, settings, event);
}

}  // namespace sparsecore
