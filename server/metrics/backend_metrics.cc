#include "server/metrics/backend_metrics.h"

#include <string>
#include <vector>

#include "engine/backend/backend.h"
#include "engine/backend/devices.h"
#include "prometheus/collectable.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/metric_family.h"
#include "prometheus/registry.h"

namespace sparsecore {
namespace {

class BackendCollectable final : public prometheus::Collectable {
 public:
  explicit BackendCollectable(const Backend& backend) : devices_(backend.devices()) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    using prometheus::BuildCounter;
    using prometheus::BuildGauge;
    prometheus::Registry page;
    const auto define = [&](auto builder, const std::string& name,
                            const std::string& help) -> auto& {
      return builder.Name("sparsecore_" + name).Help(help).Register(page);
    };
    const std::vector<DeviceState> states =
        devices_ == nullptr ? std::vector<DeviceState>() : devices_->states();
    define(BuildGauge(), "devices", "Cards that the back end uses; 0 on the CPU.")
        .Add({})
        .Set(static_cast<double>(states.size()));
    if (devices_ == nullptr) return page.Collect();

    const auto for_each_card = [&](auto& family, auto read) {
      for (const DeviceState& state : states) {
        family.Add({{"device", std::to_string(state.id)}})
            .Increment(static_cast<double>(std::invoke(read, state)));
      }
    };
    for_each_card(define(BuildGauge(), "device_up", "Whether the card is in service."),
                  [](const DeviceState& state) { return state.health.ok(); });
    for_each_card(define(BuildGauge(), "device_model_bytes", "Its memory that models hold."),
                  &DeviceState::model_bytes);
    for_each_card(define(BuildCounter(), "device_events_total", "Events that it ran."),
                  &DeviceState::events);
    for_each_card(define(BuildCounter(), "device_batches_total", "Batches that it ran."),
                  &DeviceState::batches);
    for_each_card(define(BuildCounter(), "device_faults_total", "Times it went out of service."),
                  &DeviceState::faults);
    for_each_card(define(BuildCounter(), "device_retries_total", "Attempts to bring it back."),
                  &DeviceState::retries);

    const CpuFallbacks fallbacks = devices_->fallbacks();
    auto& on_cpu = define(BuildCounter(), "cpu_fallback_events_total",
                          "Events that the CPU scored in a card's place.");
    on_cpu.Add({{"cause", "device"}}).Increment(static_cast<double>(fallbacks.device));
    on_cpu.Add({{"cause", "overflow"}}).Increment(static_cast<double>(fallbacks.overflow));
    on_cpu.Add({{"cause", "size"}}).Increment(static_cast<double>(fallbacks.size));
    return page.Collect();
  }

 private:
  const Devices* const devices_;
};

}  // namespace

std::shared_ptr<prometheus::Collectable> BackendMetrics(const Backend& backend) {
  return std::make_shared<BackendCollectable>(backend);
}

}  // namespace sparsecore
