#ifndef SPARSECORE_ENGINE_EVENTS_LIMITS_H_
#define SPARSECORE_ENGINE_EVENTS_LIMITS_H_

#include <cstddef>

namespace sparsecore {

// A longer value keeps its head and its tail, and the event is marked as truncated.
inline constexpr size_t kMaxValueBytes = size_t{64} << 10;

// An event past any of these is refused, and its neighbours are not.
inline constexpr size_t kMaxRecordBytes = size_t{4} << 20;
inline constexpr size_t kMaxFields = 4096;     // Each element of an array counts.
inline constexpr size_t kMaxNameBytes = 1024;  // With the names of the objects around it.
inline constexpr size_t kMaxSourceBytes = 1024;
inline constexpr size_t kMaxLabelBytes = 256;
inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxMessageDepth = 8;    // JSON in the message of JSON, and so on.
inline constexpr size_t kMaxLinesPerRow = 1000;  // Of a table, through quoted line breaks.

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_LIMITS_H_
