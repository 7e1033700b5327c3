#include "simulator/equipment.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace sparsecore::simulator {

void ControlLoop::Step(double disturbance) {
  constexpr double kProportionalGain = 0.8;
  constexpr double kIntegralGain = 0.05;
  const double error = setpoint - value;
  integral = std::clamp(integral + kIntegralGain * error, 0.0, 100.0);
  valve = std::clamp(integral + kProportionalGain * error, 0.0, 100.0);
  value += response * (valve - value) + disturbance;
}

std::vector<Device> BuildEquipment() {
  struct Instrument {
    absl::string_view tag;
    absl::string_view quantity;
    double response;
    double nominal;
  };
  constexpr Instrument kInstruments[] = {{"TIC", "temperature", 0.05, 56},
                                         {"PIC", "pressure", 0.2, 48},
                                         {"LIC", "level", 0.08, 52},
                                         {"FIC", "flow", 0.4, 44}};
  std::vector<Device> devices;
  double offset = -5;
  for (const char* vessel : {"reactor1", "reactor2", "column1", "column2", "tank1", "tank2"}) {
    for (const Instrument& instrument : kInstruments) {
      devices.push_back({absl::StrCat(vessel, "/", instrument.tag),
                         DeviceKind::kController,
                         {instrument.quantity, instrument.response, instrument.nominal + offset}});
    }
    offset += 2;
  }
  for (const char* name : {"historian", "scada1", "scada2", "engineering1", "lims", "jumphost"}) {
    devices.push_back({name, DeviceKind::kHost});
  }
  for (const char* name : {"hmi1", "hmi2", "hmi3"}) devices.push_back({name, DeviceKind::kConsole});
  for (int tap = 1; tap <= 7; ++tap) {
    devices.push_back({absl::StrCat("switch", tap), DeviceKind::kNetworkTap});
  }
  return devices;
}

}  // namespace sparsecore::simulator
