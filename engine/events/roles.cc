#include "engine/events/roles.h"

#include <string>

#include "engine/events/record.h"

namespace sparsecore {
namespace {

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

}  // namespace

Roles::Roles(const ParserSettings& settings)
    : settings_(settings),
      label_(Trim(settings.label_field)),
      time_(Trim(settings.time_field)),
      source_(Trim(settings.source_field)),
      message_(Trim(settings.message_field)) {
  for (const absl::string_view name :
       {label_, time_, source_, message_, kRawLineField, kUsualLabel}) {
    named_.Add(name);
  }
}

Role Roles::LookUp(absl::string_view name) const {
  const auto is = [name](absl::string_view role) { return !role.empty() && SameName(name, role); };
  if (IsIgnored(name, settings_)) return Role::kIgnored;
  if (is(label_)) return Role::kLabel;
  if (is(time_)) return Role::kTime;
  if (is(source_)) return Role::kSource;
  if (is(message_) || is(kRawLineField)) return Role::kMessage;
  // A second label, nested or beside the chosen one, would give the answer away.
  if (HasLeaf(name, label_) || HasLeaf(name, kUsualLabel)) return Role::kIgnored;
  return Role::kFeature;
}

}  // namespace sparsecore
