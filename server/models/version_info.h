#ifndef SPARSECORE_SERVER_MODELS_VERSION_INFO_H_
#define SPARSECORE_SERVER_MODELS_VERSION_INFO_H_

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/events/parser_settings.h"
#include "proto/detection.pb.h"
#include "proto/version.pb.h"
#include "trainer/incremental/learn.h"
#include "trainer/train.h"

namespace sparsecore {

// Between the engine's and the trainer's plain data and the messages that are stored and sent.

absl::string_view Name(Preset preset);
absl::string_view Name(Schedule schedule);
absl::string_view Name(Defence defence);

v1::InputSettings ToProto(const ParserSettings& settings);
ParserSettings FromProto(const v1::InputSettings& input);

// InvalidArgument unless each part is from 0 to a million, and novelty's within the total.
absl::Status CheckBudget(const v1::Budget& budget);
AlertBudget FromProto(const v1::Budget& budget);
v1::Budget ToProto(const AlertBudget& budget);

v1::Evaluation ToProto(const Evaluation& evaluation);

// Overwrites the part of `info` that the model itself decides.
void DescribeModel(const Model& model, v1::ModelVersion& info);

// The same, with what the gate made of it and how it differs from its parent.
v1::ModelVersion DescribeCandidate(const Candidate& candidate);

// All of a version's metadata but what the store fills in.
v1::ModelVersion DescribeTraining(const Trained& trained, const TrainOptions& options,
                                  absl::Duration elapsed);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_MODELS_VERSION_INFO_H_
