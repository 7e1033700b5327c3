#ifndef SPARSECORE_SERVER_ALERTS_PARTIES_H_
#define SPARSECORE_SERVER_ALERTS_PARTIES_H_

#include "engine/events/record.h"
#include "proto/findings.pb.h"

namespace sparsecore {

// The addresses, ports, users and hosts among an event's parsed `fields` and the values in its
// text, by what products usually call them. `source` is the event's, with the name of the field
// that gave it, if one did.
v1::Parties FindParties(const Record& fields, Field source);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_PARTIES_H_
