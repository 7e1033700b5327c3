#ifndef SPARSECORE_ENGINE_DETECT_BEHAVIOUR_RATES_H_
#define SPARSECORE_ENGINE_DETECT_BEHAVIOUR_RATES_H_

#include <optional>

#include "engine/detect/behaviour/judgement.h"
#include "engine/detect/gauge.h"

namespace sparsecore {

// Finds entities that do something far more often than they ever did, or with far more partners or
// ports. An entity that was seldom seen is held against its peers.
void JudgeRates(const Profile& profile, Judgement& judgement);

// The event's count that is nearest to alerting, or furthest past it. Unset if none has a usual
// peak.
std::optional<Gauge> BusiestCount(const Profile& profile, const Signals& signals);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_DETECT_BEHAVIOUR_RATES_H_
