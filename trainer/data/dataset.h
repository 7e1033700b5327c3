#ifndef SPARSECORE_TRAINER_DATA_DATASET_H_
#define SPARSECORE_TRAINER_DATA_DATASET_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/events/event_format.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record_reader.h"
#include "trainer/data/example.h"

namespace sparsecore {

struct DatasetOptions {
  ParserSettings parser;
  FileFormat format = FileFormat::kAuto;
  std::string encoding;  // As RecordReader takes it.
  // Past this, the commonest labels are thinned evenly. More costs memory and rarely teaches more.
  size_t max_bytes = size_t{1} << 30;
};

struct Dataset {
  std::vector<Example> examples;  // In file order.
  FormatCounts formats;           // Of all that could be read.
  // Events with no label. They only supply history, unless no attack is labelled at all: then they
  // are kept, as normal traffic.
  int64_t unlabelled = 0;
  bool unlabelled_kept = false;
  absl::Status no_labels;                 // If a file has no label at all, what to tell the user.
  int64_t thinned = 0;                    // Labelled events left out to stay within max_bytes.
  int64_t bad = 0;                        // Rows that could not be read.
  std::vector<std::string> first_errors;  // Of the first few of those, with file and line.
};

// Reads labelled events, with a history that starts afresh in each file. Fails, naming the cause
// and the remedy, if a file can't be read, has more than one bad row in ten, or has no labels while
// another has attacks.
absl::StatusOr<Dataset> LoadDataset(std::span<const std::string> paths,
                                    const DatasetOptions& options);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_DATASET_H_
