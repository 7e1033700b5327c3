#ifndef SPARSECORE_CLI_EVAL_FILE_FINDINGS_H_
#define SPARSECORE_CLI_EVAL_FILE_FINDINGS_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "engine/detect/notices.h"
#include "engine/events/event.h"
#include "proto/findings.pb.h"
#include "server/alerts/alert.h"

namespace sparsecore {

// Turns a file's alerts into findings, by the events' own times. Each burst is one finding.
class FileFindings {
 public:
  // Past it, the bursts that are open are ended.
  static constexpr size_t kMaxOpen = 65'536;

  struct Burst {
    v1::Finding finding;  // Its id is "line-" and the line of its first event, or its kind.
    bool has_attack = false;
  };

  // For every event, in the file's order.
  void SetTime(const Event& event);
  // `values` and `cause` are as the Scorer gives them.
  void Add(int64_t line, const Record& record, const Event& event, const Record& values,
           const v1::ScoreResult& result, uint64_t cause, bool is_attack = false);
  void Add(const Notice& notice, uint32_t model_version);

  // Those that have ended since the last call, in the order in which they began.
  std::vector<Burst> TakeEnded(StreamState stream);

 private:
  struct Open {
    Burst burst;
    uint64_t number = 0;
    absl::Time last;
  };

  void Add(const Alert& alert, std::string id, bool is_attack);

  // By source, kind and cause.
  std::map<std::tuple<std::string, std::string, uint64_t>, Open> open_;
  std::vector<Open> ended_;
  absl::Time now_ = absl::Now();  // The latest event's time, if any has had one.
  absl::Time swept_at_ = now_;
  uint64_t begun_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_EVAL_FILE_FINDINGS_H_
