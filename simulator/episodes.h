#ifndef SPARSECORE_SIMULATOR_EPISODES_H_
#define SPARSECORE_SIMULATOR_EPISODES_H_

#include "simulator/equipment.h"
#include "simulator/script.h"

namespace sparsecore::simulator {

// An episode writes one or more events of one device. Each kind of device has a routine, which now
// and then plays the harmless look-alike of an attack on that kind.
using Episode = void (*)(Device& device, Script& script);

// controller_episodes.cc
void ControllerRoutine(Device& device, Script& script);
void SetpointTampering(Device& device, Script& script);
void SensorSpoofing(Device& device, Script& script);
void LogicDownload(Device& device, Script& script);

// text_episodes.cc
void HostRoutine(Device& device, Script& script);
void BruteForce(Device& device, Script& script);
void Ransomware(Device& device, Script& script);
void ConsoleRoutine(Device& device, Script& script);
void InterlockBypass(Device& device, Script& script);

// network_episodes.cc
void NetworkRoutine(Device& device, Script& script);
void ModbusScan(Device& device, Script& script);
void Exfiltration(Device& device, Script& script);

}  // namespace sparsecore::simulator

#endif  // SPARSECORE_SIMULATOR_EPISODES_H_
