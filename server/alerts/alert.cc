#include "server/alerts/alert.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "engine/detect/reasons.h"
#include "server/alerts/parties.h"
#include "server/base/json.h"
#include "server/base/text.h"
#include "server/base/time.h"
#include "server/base/wire_event.h"

namespace sparsecore {
namespace {

std::string OriginalText(const Record& record, size_t max_bytes) {
  if (record.is_raw_line()) {
    return ValidUtf8(record[0].value.substr(0, max_bytes));
  }
  // By hand, because a name may come twice.
  const auto quoted = [&](absl::string_view text) {
    return Dump(std::string(text.substr(0, max_bytes)));
  };
  std::string text = "{";
  ForEachShownField(record, [&](Field field) {
    if (text.size() >= max_bytes) return;
    absl::StrAppend(&text, text.size() == 1 ? "" : ",", quoted(field.name), ":",
                    quoted(field.value));
  });

  return ValidUtf8((text + "}").substr(0, max_bytes));
}

v1::Gauge ToProto(const Gauge& gauge) {
  v1::Gauge shown;
  if (!gauge.is_count) {
    shown.set_kind(v1::Gauge::MEASUREMENT);
    shown.set_field(ValidUtf8(gauge.field));
  } else if (gauge.index < RateSignal::kPartners) {
    shown.set_kind(v1::Gauge::EVENTS);
    shown.set_seconds(RateSignal::kWindowSeconds[gauge.index]);
  } else {
    shown.set_kind(gauge.index == RateSignal::kPorts ? v1::Gauge::PORTS : v1::Gauge::PARTNERS);
    shown.set_seconds(RateSignal::kWindowSeconds[1]);
  }
  shown.set_value(gauge.value);
  shown.set_usual_low(gauge.usual_low);
  shown.set_usual_high(gauge.usual_high);
  return shown;
}

}  // namespace

v1::ShownEvent Shown(const EventId& id, const Record& record, bool alert, size_t max_bytes) {
  v1::ShownEvent shown;
  shown.set_id(id.ToString());
  *shown.mutable_time() = ToTimestamp(id.time());
  shown.set_text(OriginalText(record, max_bytes));
  shown.set_alert(alert);
  return shown;
}

Alert Alert::Of(const Notice& notice, uint32_t model_version, absl::Time now) {
  Alert alert = {
      .id = EventId::FirstAt(now), .source = ValidUtf8(notice.source), .has_event = false};
  if (notice.time_micros) alert.event_time = absl::FromUnixMicros(*notice.time_micros);
  v1::ScoreResult& result = alert.result;
  result.set_alert(true);
  result.set_model_version(model_version);
  result.set_attack(std::string(notice.kind));
  result.set_detector(std::string(notice.kind));
  result.set_rarity(notice.rarity);
  v1::ScoreResult::Reason& reason = *result.add_reasons();
  reason.set_field("source");
  reason.set_text(alert.source);
  reason.set_weight(1);
  reason.set_detail(ValidUtf8(notice.detail));
  return alert;
}

float Alert::risk() const {
  constexpr float kDecadesOfAHalf = 3;
  if (has_event && result.attack() != kNovelAttack) return result.score();
  const float share = result.has_rarity() ? std::min(result.rarity(), 1.0F) : 1 - result.novelty();
  const float decades = -std::log10(std::max(share, std::numeric_limits<float>::min()));
  // A model that knows no attacks gives the novelty as the score too.
  return std::max(result.score() == result.novelty() ? 0 : result.score(),
                  decades / (decades + kDecadesOfAHalf));
}

size_t Alert::byte_size() const {
  constexpr size_t kResultBytes = 512;
  return sizeof(Alert) + kResultBytes + source.size() + record.byte_size() + fields.byte_size() +
         (record.size() + fields.size()) * 2 * sizeof(uint32_t) +
         snapshot.fields.size() * sizeof(FieldTrace) + snapshot.signals.byte_size();
}

void Alert::Describe(v1::Finding& finding) const {
  finding.set_risk(risk());
  *finding.mutable_result() = result;
  finding.set_original(has_event ? OriginalText(record, kMaxOriginalBytes) : "");
  finding.clear_event_time();
  if (event_time) *finding.mutable_event_time() = ToTimestamp(*event_time);
  *finding.mutable_parties() = FindParties(fields, {source_field, source});
  finding.clear_gauge();
  if (gauge) *finding.mutable_gauge() = ToProto(*gauge);
}

}  // namespace sparsecore
