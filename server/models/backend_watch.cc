#include "server/models/backend_watch.h"

#include <utility>

#include "engine/backend/backend.h"
#include "engine/backend/devices.h"
#include "server/text/text.h"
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

}  // namespace sparsecore
