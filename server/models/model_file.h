#ifndef SPARSECORE_SERVER_MODELS_MODEL_FILE_H_
#define SPARSECORE_SERVER_MODELS_MODEL_FILE_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/version.pb.h"
#include "trainer/data/example.h"

namespace sparsecore {

// A version outside any store. The file is the line "sparsecore-model 1", a stored::ExportedModel,
// and the XXH3-64 of both in 16 hexadecimal digits.
struct ModelFile {
  static constexpr size_t kMaxBytes = size_t{1} << 30;
  static constexpr size_t kPieceBytes = size_t{1} << 20;  // For sending it.

  v1::ModelVersion info;
  std::string model;
  Memory memory;
};

// Leaves out what only means something in its store, such as the numbers of versions and feedback.
std::string EncodeModelFile(ModelFile file);

// Checks all but the model itself.
absl::StatusOr<ModelFile> DecodeModelFile(absl::string_view bytes);

// Whether a file that starts with `start` is one that this release reads.
absl::Status CheckModelFileStart(absl::string_view start);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_MODELS_MODEL_FILE_H_
