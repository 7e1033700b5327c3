#include "cli/flags/filter_flags.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "engine/events/values/timestamp.h"
#include "server/base/text.h"
#include "server/base/time.h"

namespace sparsecore {

namespace {

// A period counts back from now.
absl::StatusOr<absl::Time> ParseMoment(const std::string& text) {
  if (absl::Duration ago; absl::ParseDuration(text, &ago) && ago != absl::InfiniteDuration() &&
                          ago >= absl::ZeroDuration()) {
    return absl::Now() - ago;
  }
  const auto time = TryTimestamp(absl::StripAsciiWhitespace(text), DateOrder::kUnknown);
  if (time && time->has_year) return absl::FromUnixMicros(time->micros);
  return absl::InvalidArgumentError(absl::StrCat(
      "'", text, "' is neither a time such as 2026-03-01T08:00:00Z nor a period such as 2h"));
}

}  // namespace

void AddFilterFlags(Command& command, v1::AlertFilter& filter) {
  const auto name = [&](const char* flag, std::string* (v1::AlertFilter::*field)(),
                        const char* help) {
    const auto parse = [&filter, field](const std::string& text) {
      *(filter.*field)() = ValidUtf8(text);
      return absl::OkStatus();
    };
    command.Parsed(flag, "NAME", "", parse, help);
  };
  const auto moment = [&](const char* flag,
                          google::protobuf::Timestamp* (v1::AlertFilter::*field)(),
                          const char* help) {
    const auto parse = [&filter, field](const std::string& text) {
      SC_ASSIGN_OR_RETURN(const absl::Time time, ParseMoment(text));
      *(filter.*field)() = ToTimestamp(time);
      return absl::OkStatus();
    };
    command.Parsed(flag, "TIME", "", parse, help);
  };
  const auto verdict = [&filter](const std::string& text) {
    v1::AnalystVerdict::State state{};
    if (!v1::AnalystVerdict::State_Parse(absl::AsciiStrToUpper(text), &state)) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", text, "' is not one of open|attack|normal"));
    }
    filter.set_verdict(state);
    return absl::OkStatus();
  };
  name("--source", &v1::AlertFilter::mutable_source, "Only those from this source");
  name("--kind", &v1::AlertFilter::mutable_kind, "Only this attack, or `novel`");
  moment("--since", &v1::AlertFilter::mutable_since,
         "Only those scored since this time, or in this last period, such as 2h");
  moment("--until", &v1::AlertFilter::mutable_until, "Only those scored before it");
  command.Parsed("--verdict", "open|attack|normal", "", verdict, "Only those with this verdict");
}

}  // namespace sparsecore
