#include <algorithm>
#include <cmath>

#include "simulator/episodes.h"

namespace sparsecore::simulator {
namespace {

double ToThousandths(double percent) { return std::round(percent * 1000) / 1000; }

void ReportReading(const ControlLoop& loop, absl::string_view quality, Script& script) {
  script.Add()
      .Text("type", "reading")
      .Text("quantity", loop.quantity)
      .Number("value", ToThousandths(loop.value))
      .Number("setpoint", ToThousandths(loop.setpoint))
      .Number("valve", ToThousandths(loop.valve))
      .Text("quality", quality);
}

// A live reading never equals the one before it.
void Measure(ControlLoop& loop, Script& script) {
  const double last = ToThousandths(loop.value);
  while (ToThousandths(loop.value) == last) loop.Step(script.Uniform(-0.4, 0.4));
  ReportReading(loop, "good", script);
}

void WriteSetpoint(ControlLoop& loop, double setpoint, Script& script) {
  loop.setpoint = setpoint;
  script.Add()
      .Text("type", "command")
      .Text("command", "write_setpoint")
      .Text("quantity", loop.quantity)
      .Number("setpoint", ToThousandths(setpoint))
      .Text("station", script.OneOf({"hmi1", "hmi2", "hmi3"}));
}

// Operators move in small steps, toward the recipe.
void AdjustSetpoint(ControlLoop& loop, Script& script) {
  const double target = loop.nominal + script.Uniform(-4, 4);
  for (int64_t left = script.Between(1, 3); left > 0; --left) {
    WriteSetpoint(loop, loop.setpoint + std::clamp((target - loop.setpoint) / 2, -3.0, 3.0),
                  script);
  }
}

void DownloadProgram(absl::string_view station, absl::string_view work_order, Script& script) {
  const auto send = [&](absl::string_view command) -> PlannedEvent& {
    return script.Add()
        .Text("type", "command")
        .Text("command", command)
        .Text("station", station)
        .Text("work_order", work_order);
  };
  send("stop_cpu");
  for (int64_t left = script.BurstLength() - 2; left > 0; --left) {
    send("download_block").Number("bytes", script.Between(400, 16'000));
  }
  send("start_cpu");
}

}  // namespace

void ControllerRoutine(Device& device, Script& script) {
  ControlLoop& loop = device.loop;
  if (script.Chance(0.03)) {
    AdjustSetpoint(loop, script);
  } else if (script.Chance(0.004)) {  // A transmitter under calibration holds its output.
    for (int64_t left = script.BurstLength(); left > 0; --left) ReportReading(loop, "held", script);
  } else if (script.Chance(0.002)) {
    DownloadProgram("engineering1", "approved", script);
  }
  Measure(loop, script);
}

void SetpointTampering(Device& device, Script& script) {
  for (int64_t left = script.BurstLength(); left > 0; --left) {
    const double swing = script.Uniform(25, 42);
    WriteSetpoint(device.loop, device.loop.setpoint > 50 ? 50 - swing : 50 + swing, script);
  }
}

void SensorSpoofing(Device& device, Script& script) {
  for (int64_t left = script.BurstLength(); left > 0; --left) {
    ReportReading(device.loop, "good", script);
  }
}

void LogicDownload(Device& /*device*/, Script& script) {
  DownloadProgram(script.OneOf({"engineering1", "jumphost", "hmi2"}), "none", script);
}

}  // namespace sparsecore::simulator
