#ifndef SPARSECORE_ENGINE_EVENTS_SOURCE_RULES_H_
#define SPARSECORE_ENGINE_EVENTS_SOURCE_RULES_H_

#include <bitset>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/events/event_format.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"

namespace sparsecore {

// A rule is written as "zeek=id.resp_h+unit", or as "site+tag" for any format.
SourceRule ParseSourceRule(absl::string_view text);
std::string ToString(const SourceRule& rule);

// For a list of strings, such as a message's repeated field.
template <typename Texts>
std::vector<SourceRule> ParseSourceRules(const Texts& texts) {
  std::vector<SourceRule> rules;
  rules.reserve(texts.size());
  for (const std::string& text : texts) rules.push_back(ParseSourceRule(text));
  return rules;
}

// Fails, naming the remedy, if the rule could never apply.
absl::Status CheckSourceRule(const SourceRule& rule);

// Applies the rules to one event at a time. Not thread-safe.
class SourceMaker {
 public:
  // `rules` must outlive the event.
  void Start(std::span<const SourceRule> rules);

  // The event is in this format, or came wrapped in it.
  void NoteFormat(absl::string_view format) {
    if (!rules_.empty()) formats_.set(formats::IndexOf(format));
  }

  // The event has this field, trimmed. Of those with one name, the first counts.
  void NoteField(Field field) {
    if (!rules_.empty() && !field.value.empty()) KeepIfNamed(field);
  }

  // Overwrites `source` by the first rule that is for one of the formats and has all its fields.
  void Finish(std::string& source) const;

 private:
  void KeepIfNamed(Field field);

  std::span<const SourceRule> rules_;
  std::bitset<formats::kAll.size()> formats_;
  Record parts_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_SOURCE_RULES_H_
