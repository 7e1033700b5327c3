#ifndef SPARSECORE_ENGINE_EVENTS_ROLES_H_
#define SPARSECORE_ENGINE_EVENTS_ROLES_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "engine/events/parser_settings.h"
#include "engine/events/values/text.h"

namespace sparsecore {

enum class Role : uint8_t { kFeature, kIgnored, kLabel, kTime, kSource, kMessage };

// The settings' names for the roles, trimmed once an event rather than once a field.
class Roles {
 public:
  explicit Roles(const ParserSettings& settings);

  const ParserSettings& settings() const { return settings_; }
  bool has_time() const { return !time_.empty(); }
  bool has_source() const { return !source_.empty(); }

  // `name` is trimmed.
  Role Of(absl::string_view name) const {
    const bool surely_none = !name.empty() && !named_.MayHave(name) && !MayEndInLabel(name) &&
                             settings_.ignored_fields.empty();
    return surely_none ? Role::kFeature : LookUp(name);
  }

 private:
  bool MayEndInLabel(absl::string_view name) const {
    const auto has_dot_before = [name](size_t size) {
      return name.size() > size && name[name.size() - size - 1] == '.';
    };
    return has_dot_before(label_.size()) || has_dot_before(kUsualLabel.size());
  }
  Role LookUp(absl::string_view name) const;

  static constexpr absl::string_view kUsualLabel = "label";

  const ParserSettings& settings_;
  absl::string_view label_;
  absl::string_view time_;
  absl::string_view source_;
  absl::string_view message_;
  NameFilter named_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_ROLES_H_
