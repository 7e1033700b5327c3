#include "engine/events/source_rules.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {

SourceRule ParseSourceRule(absl::string_view text) {
  SourceRule rule;
  if (const size_t equals = text.find('='); equals != absl::string_view::npos) {
    rule.format = absl::AsciiStrToLower(Trim(text.substr(0, equals)));
    text.remove_prefix(equals + 1);
  }
  for (const absl::string_view field : absl::StrSplit(text, absl::ByAnyChar("+,"))) {
    rule.fields.emplace_back(Trim(field));
  }
  return rule;
}

std::string ToString(const SourceRule& rule) {
  return absl::StrCat(rule.format, rule.format.empty() ? "" : "=", absl::StrJoin(rule.fields, "+"));
}

absl::Status CheckSourceRule(const SourceRule& rule) {
  if (!rule.format.empty() && formats::IndexOf(rule.format) == formats::kAll.size()) {
    return absl::InvalidArgumentError(absl::StrCat(QuoteForError(rule.format),
                                                   " is not one of the formats ",
                                                   absl::StrJoin(formats::kAll, "|")));
  }
  for (const std::string& field : rule.fields) {
    if (!field.empty() && !absl::StrContains(field, '=')) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(QuoteForError(ToString(rule)),
                     " is not a rule such as zeek=id.resp_h+unit; repeat the flag for each rule"));
  }
  return absl::OkStatus();
}

void SourceMaker::Start(std::span<const SourceRule> rules) {
  rules_ = rules;
  formats_.reset();
  parts_.Clear();
}

void SourceMaker::KeepIfNamed(Field field) {
  for (const SourceRule& rule : rules_) {
    for (const std::string& name : rule.fields) {
      if (!IsNamed(field.name, name) || FindValue(parts_, name).has_value()) continue;
      parts_.Add(name, field.value.substr(0, kMaxSourceBytes));
    }
  }
}

void SourceMaker::Finish(std::string& source) const {
  const auto is_known = [this](const std::string& name) {
    return FindValue(parts_, name).has_value();
  };
  for (const SourceRule& rule : rules_) {
    const size_t format = formats::IndexOf(rule.format);
    const bool applies = rule.format.empty() || (format < formats_.size() && formats_[format]);
    if (!applies || !std::ranges::all_of(rule.fields, is_known)) continue;
    source.clear();
    for (const std::string& name : rule.fields) {
      absl::StrAppend(&source, source.empty() ? "" : "/", FindValue(parts_, name).value_or(""));
    }
    source.resize(std::min(source.size(), kMaxSourceBytes));
    return;
  }
}

}  // namespace sparsecore
