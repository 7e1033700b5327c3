#ifndef SPARSECORE_SERVER_TRAINING_JOB_STATE_H_
#define SPARSECORE_SERVER_TRAINING_JOB_STATE_H_

#include "proto/learning.pb.h"

namespace sparsecore {

inline bool HasEnded(const v1::Job& job) {
  return job.state() != v1::Job::QUEUED && job.state() != v1::Job::RUNNING;
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_TRAINING_JOB_STATE_H_
