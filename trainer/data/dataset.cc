#include "trainer/data/dataset.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "engine/events/event_parser.h"
#include "engine/features/digest.h"
#include "engine/features/history.h"

namespace sparsecore {
namespace {

constexpr size_t kErrorsKept = 5;

size_t BytesOf(const Example& example) {
  return sizeof(Example) + example.record.byte_size() +
         example.record.size() * 2 * sizeof(uint32_t) +
         example.history.fields.size() * sizeof(FieldTrace);
}

std::string FieldNames(const Record& fields) {
  constexpr size_t kShown = 12;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(fields.size(), kShown); ++i) {
    names.push_back(absl::Utf8SafeCHexEscape(fields[i].name.substr(0, 40)));
  }
  if (fields.size() > kShown) names.emplace_back("...");
  return absl::StrJoin(names, ", ");
}

class DatasetBuilder {
 public:
  explicit DatasetBuilder(const DatasetOptions& options) : options_(options) {}

  absl::Status AddFile(const std::string& path) {
    SC_ASSIGN_OR_RETURN(const std::unique_ptr<RecordReader> reader,
                        RecordReader::Open(path, options_.parser, options_.format));
    const std::string name = path == "-" ? "standard input" : path;
    History history;
    FileTally tally;
    for (Row row;;) {
      SC_ASSIGN_OR_RETURN(const bool more, reader->Next(row));
      if (!more) break;
      ++tally.rows;
      if (row.status.ok()) row.status = parser_.Parse(row.record, options_.parser, event_);
      if (row.status.ok()) {
        AddEvent(row.record, history, tally);
        continue;
      }
      std::string error = absl::StrCat(name, " line ", row.line, ": ", row.status.message());
      if (tally.bad++ == 0) tally.first_error = error;
      if (dataset_.first_errors.size() < kErrorsKept) {
        dataset_.first_errors.push_back(std::move(error));
      }
    }
    dataset_.bad += tally.bad;
    return Judge(name, tally);
  }

  Dataset Finish() && { return std::move(dataset_); }

 private:
  struct FileTally {
    int64_t rows = 0;
    int64_t bad = 0;
    int64_t labelled = 0;
    std::string first_error;
    std::string first_fields;
  };

  // Of one label's events, every `stride`th is kept.
  struct LabelTally {
    size_t seen = 0;
    size_t stride = 1;
    size_t bytes = 0;
  };

  void AddEvent(const Record& record, History& history, FileTally& file) {
    digest_.Read(event_);
    history.Advance(event_, digest_, 0, snapshot_);
    if (!event_.attack) {
      if (file.first_fields.empty()) file.first_fields = FieldNames(event_.fields);
      ++dataset_.unlabelled;
      return;
    }
    ++file.labelled;
    LabelTally& label = labels_[*event_.attack];
    if (label.seen++ % label.stride != 0) {
      ++dataset_.thinned;
      return;
    }
    dataset_.examples.push_back({record, snapshot_, *event_.attack});
    const size_t bytes = BytesOf(dataset_.examples.back());
    label.bytes += bytes;
    bytes_ += bytes;
    if (bytes_ > options_.max_bytes) HalveLargestLabel();
  }

  void HalveLargestLabel() {
    const auto largest =
        std::ranges::max_element(labels_, {}, [](const auto& entry) { return entry.second.bytes; });
    LabelTally& label = largest->second;
    label.stride *= 2;
    size_t position = 0;
    dataset_.thinned +=
        static_cast<int64_t>(std::erase_if(dataset_.examples, [&](const Example& e) {
          if (e.attack != largest->first || position++ % 2 == 0) return false;
          label.bytes -= BytesOf(e);
          bytes_ -= BytesOf(e);
          return true;
        }));
  }

  absl::Status Judge(const std::string& name, const FileTally& file) const {
    if (file.rows == 0) return absl::InvalidArgumentError(name + " holds no events");
    if (file.bad > 1 && file.bad * 10 > file.rows) {
      return absl::InvalidArgumentError(absl::StrCat(
          file.bad, " of ", file.rows, " rows can't be read. The first is ", file.first_error));
    }
    if (file.bad == file.rows) return absl::InvalidArgumentError(file.first_error);
    if (file.labelled == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          name, " has no label column: no event has a value for '",
          absl::Utf8SafeCHexEscape(options_.parser.label_field),
          "'. Its fields are: ", file.first_fields,
          ". Add a column that says 'normal' or the attack's name, or name it with --label-field"));
    }
    return absl::OkStatus();
  }

  const DatasetOptions& options_;
  Dataset dataset_;
  std::map<std::string, LabelTally> labels_;
  size_t bytes_ = 0;
  EventParser parser_;
  Event event_;
  Digest digest_;
  Snapshot snapshot_;
};

}  // namespace

absl::StatusOr<Dataset> LoadDataset(std::span<const std::string> paths,
                                    const DatasetOptions& options) {
  DatasetBuilder builder(options);
  for (const std::string& path : paths) SC_RETURN_IF_ERROR(builder.AddFile(path));
  return std::move(builder).Finish();
}

}  // namespace sparsecore
