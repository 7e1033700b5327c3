#include "server/models/backend_watch.h"

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "engine/backend/backend.h"
#include "server/base/text.h"
#include "spdlog/spdlog.h"

namespace sparsecore {

BackendWatch::BackendWatch(const Backend& backend, std::function<void(bool)> set_healthy)
    : devices_(backend.devices()) {
  set_healthy(true);
  if (devices_ == nullptr) return;
  devices_->Watch([this, set_healthy = std::move(set_healthy)](const DeviceState& state) {
    if (state.health.ok()) {
      failed_.erase(state.id);
    } else {
      failed_.insert(state.id);
    }
    set_healthy(failed_.empty());
    if (state.health.ok()) return spdlog::info("card {} is back in service", state.id);
    spdlog::error("card {} is out of service, and will be tried again: {}", state.id,
                  Printable(state.health.message()));
  });
}

BackendWatch::~BackendWatch() {
  if (devices_ != nullptr) devices_->Watch(nullptr);
}

void AddBackendMetrics(const Backend& backend, MetricPage& page) {
  const Devices* const devices = backend.devices();
  const std::vector<DeviceState> states =
      devices == nullptr ? std::vector<DeviceState>() : devices->states();
  page.Family("devices", "Cards that the back end uses; 0 on the CPU.").Value(states.size());
  if (devices == nullptr) return;

  const auto by_card = [&](const char* name, const char* help, auto read) {
    page.Family(name, help);
    for (const DeviceState& state : states) {
      page.Value(std::invoke(read, state), {{"device", std::to_string(state.id)}});
    }
  };
  by_card("device_up", "Whether the card is in service.",
          [](const DeviceState& state) { return state.health.ok(); });
  by_card("device_model_bytes", "Its memory that models hold.", &DeviceState::model_bytes);
  by_card("device_events_total", "Events that it ran.", &DeviceState::events);
  by_card("device_batches_total", "Batches that it ran.", &DeviceState::batches);
  by_card("device_training_steps_total", "Steps of training that it took.",
          &DeviceState::training_steps);
  by_card("device_faults_total", "Times it went out of service.", &DeviceState::faults);
  by_card("device_retries_total", "Attempts to bring it back.", &DeviceState::retries);

  const CpuFallbacks fallbacks = devices->fallbacks();
  page.Family("cpu_fallback_events_total", "Events that the CPU scored in a card's place.")
      .Value(fallbacks.device, {{"cause", "device"}})
      .Value(fallbacks.overflow, {{"cause", "overflow"}})
      .Value(fallbacks.size, {{"cause", "size"}});
}

}  // namespace sparsecore
