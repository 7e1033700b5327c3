#ifndef SPARSECORE_SIMULATOR_EQUIPMENT_H_
#define SPARSECORE_SIMULATOR_EQUIPMENT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace sparsecore::simulator {

enum class DeviceKind : uint8_t { kController, kHost, kConsole, kNetworkTap };

// A first-order process under PI control. All values are in percent of the instrument's span.
struct ControlLoop {
  // Advances one scan, with `disturbance` added to the process value.
  void Step(double disturbance);

  absl::string_view quantity;
  double response = 0;  // The share of the way to its steady state that the process goes in a scan.
  double nominal = 0;   // The setpoint that the recipe asks for.
  double setpoint = nominal;
  double value = nominal;
  double integral = nominal;
  double valve = nominal;
};

// One source of events.
struct Device {
  std::string name;
  DeviceKind kind = DeviceKind::kHost;
  ControlLoop loop;  // Of a controller.
};

// The plant at rest. It does not depend on the seed.
std::vector<Device> BuildEquipment();

}  // namespace sparsecore::simulator

#endif  // SPARSECORE_SIMULATOR_EQUIPMENT_H_
