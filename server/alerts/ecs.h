#ifndef SPARSECORE_SERVER_ALERTS_ECS_H_
#define SPARSECORE_SERVER_ALERTS_ECS_H_

#include <string>

#include "proto/findings.pb.h"

namespace sparsecore {

// A document of the Elastic Common Schema, in one line. Its keys are a promise, and
// docs/pipelines.md lists them.
std::string EcsJson(const v1::Finding& finding);

// That as the body of an RFC 5424 message from this host. Texts are shortened until it fits the 8
// KiB that syslog servers take: the original first, then the reasons, then the names and the kind.
std::string EcsSyslog(const v1::Finding& finding);

// Such as "brute_force from hmi1, 12 events". It is Printable().
std::string Headline(const v1::Finding& finding);

// Whether it is of a Notice, and so has no event.
bool IsNotice(const v1::Finding& finding);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_ECS_H_
