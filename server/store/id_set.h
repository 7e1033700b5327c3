#ifndef SPARSECORE_SERVER_STORE_ID_SET_H_
#define SPARSECORE_SERVER_STORE_ID_SET_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "proto/store.pb.h"

namespace sparsecore {

// A set of feedback ids, or of examples' serial numbers.
class IdSet {
 public:
  using value_type = uint64_t;
  using const_iterator = std::vector<uint64_t>::const_iterator;

  IdSet() = default;
  // In any order, with or without repeats.
  explicit IdSet(std::vector<uint64_t> ids);

  // Unset if `runs` is not what ToRuns() makes.
  static std::optional<IdSet> FromRuns(const stored::IdRuns& runs);
  stored::IdRuns ToRuns() const;

  bool contains(uint64_t id) const;
  bool empty() const { return ids_.empty(); }
  size_t size() const { return ids_.size(); }

  // Rising.
  const_iterator begin() const { return ids_.begin(); }
  const_iterator end() const { return ids_.end(); }

  IdSet operator|(const IdSet& other) const;
  IdSet operator&(const IdSet& other) const;
  IdSet operator-(const IdSet& other) const;
  bool operator==(const IdSet&) const = default;

 private:
  std::vector<uint64_t> ids_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_ID_SET_H_
