#ifndef SPARSECORE_SERVER_SURVEY_TRAFFIC_SAMPLER_H_
#define SPARSECORE_SERVER_SURVEY_TRAFFIC_SAMPLER_H_

namespace sparsecore {

class ScoredBatch;

// What scoring sees of a survey, which is this server's own or its primary's. Thread-safe.
class TrafficSampler {
 public:
  virtual ~TrafficSampler() = default;

  // On the request path. Copies the events that belong in the sample.
  virtual void Offer(const ScoredBatch& batch) = 0;

  // 1 if there is no survey.
  virtual float progress() const = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SURVEY_TRAFFIC_SAMPLER_H_
