#include "simulator/episodes.h"

namespace sparsecore::simulator {
namespace {

// Modbus function codes.
constexpr int kReadHoldingRegisters = 3;
constexpr int kReadInputRegisters = 4;
constexpr int kReportServerId = 17;
constexpr int kReadDeviceIdentification = 43;

constexpr int kInstalledUnits = 24;

void ModbusRequest(int function, int64_t unit, absl::string_view result, Script& script) {
  script.Add()
      .Text("type", "modbus")
      .Text("client", absl::StrCat("10.20.1.", script.Between(10, 15)))
      .Number("function", function)
      .Number("unit", unit)
      .Text("result", result);
}

struct Flow {
  absl::string_view zone;  // Of the destination.
  int port = 443;
  int64_t bytes_out = 0;
  int64_t bytes_in = 0;
};

void ReportFlow(const Flow& flow, Script& script) {
  const absl::string_view network = flow.zone == "internet" ? "203.0.113." : "10.30.0.";
  script.Add()
      .Text("type", "flow")
      .Text("zone", flow.zone)
      .Text("destination", absl::StrCat(network, script.Between(1, 12)))
      .Number("port", flow.port)
      .Number("bytes_out", flow.bytes_out)
      .Number("bytes_in", flow.bytes_in);
}

int64_t BulkBytes(Script& script) { return script.Between(20'000'000, 900'000'000); }
int64_t ChatterBytes(Script& script) { return script.Between(200, 60'000); }

void BulkUpload(absl::string_view zone, Script& script) {
  const int port = script.Chance(0.5) ? 443 : 22;
  for (int64_t left = script.BurstLength(); left > 0; --left) {
    ReportFlow({zone, port, BulkBytes(script), ChatterBytes(script)}, script);
  }
}

}  // namespace

void NetworkRoutine(Device& /*device*/, Script& script) {
  if (script.Chance(0.01)) {  // The asset inventory asks installed units who they are.
    const int64_t first = script.Between(1, kInstalledUnits - 3);
    for (int64_t unit = first; unit < first + 4; ++unit) {
      ModbusRequest(kReadDeviceIdentification, unit, "ok", script);
    }
  } else if (script.Chance(0.01)) {
    BulkUpload("backup", script);
  } else if (script.Chance(0.02)) {  // Updates come in.
    ReportFlow({"internet", 443, ChatterBytes(script), BulkBytes(script)}, script);
  } else if (script.Chance(0.35)) {
    ReportFlow({script.OneOf({"control", "office", "internet"}), script.Chance(0.5) ? 443 : 4840,
                ChatterBytes(script), ChatterBytes(script)},
               script);
  } else {
    const int function = script.Chance(0.6) ? kReadHoldingRegisters : kReadInputRegisters;
    const int64_t unit = script.Between(1, kInstalledUnits);
    ModbusRequest(function, unit, script.Chance(0.02) ? "timeout" : "ok", script);
  }
}

void ModbusScan(Device& /*device*/, Script& script) {
  const int function = script.Chance(0.5) ? kReportServerId : kReadDeviceIdentification;
  int64_t unit = script.Between(kInstalledUnits + 1, 240);
  for (int64_t left = script.BurstLength(); left > 0; --left) {
    ModbusRequest(function, unit++, script.OneOf({"timeout", "no_such_unit"}), script);
  }
}

void Exfiltration(Device& /*device*/, Script& script) { BulkUpload("internet", script); }

}  // namespace sparsecore::simulator
