#include "engine/events/record_reader.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "engine/base/status.h"
#include "engine/events/files/line_source.h"
#include "engine/events/files/table_layout.h"
#include "engine/events/files/table_reader.h"
#include "engine/events/files/unreadable_files.h"
#include "engine/events/files/zeek_reader.h"
#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

constexpr size_t kSampleLines = 200;
// How long the first line on a pipe waits for others, which show whether it is a table's title.
constexpr std::chrono::milliseconds kSamplePatience(500);

class LineReader final : public RecordReader {
 public:
  explicit LineReader(std::unique_ptr<LineSource> lines) : lines_(std::move(lines)) {}

  absl::StatusOr<bool> Next(Row& row) override {
    Line line;
    do {
      SC_ASSIGN_OR_RETURN(const bool found, lines_->Next(line));
      if (!found) return false;
    } while (!line.too_long && Trim(line.text).empty());
    row.record.Clear();
    row.line = line.number;
    row.status = line.too_long ? LineTooLongError() : absl::OkStatus();
    if (!line.too_long) row.record.Add(kRawLineField, line.text);
    return true;
  }

  bool MayBlock() const override { return !lines_->Ready({}); }

 private:
  std::unique_ptr<LineSource> lines_;
};

// The first lines of a file.
struct FileSample {
  std::vector<std::string> lines;
  bool is_blank = true;
  bool is_json_lines = false;
};

// Leaves `source` at the start. A failure to read is left for the reader to meet in its turn.
FileSample TakeSample(LineSource& source) {
  using Clock = std::chrono::steady_clock;
  FileSample sample;
  Clock::time_point deadline;
  source.Mark();
  while (sample.lines.size() < kSampleLines && source.bytes_since_mark() < kMaxRecordBytes) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (!sample.is_blank && !source.Ready(left)) break;
    Line line;
    if (!source.Next(line).value_or(false)) break;
    sample.lines.emplace_back(line.text);
    const absl::string_view text = Trim(line.text);
    if (!sample.is_blank || text.empty()) continue;
    sample.is_blank = false;
    sample.is_json_lines = text.front() == '{' && text.back() == '}';
    if (sample.is_json_lines) break;
    deadline = Clock::now() + kSamplePatience;
  }
  source.Rewind();
  return sample;
}

bool HasTableExtension(const std::string& path) {
  const std::string lower = absl::AsciiStrToLower(path);
  const absl::string_view name = absl::StripSuffix(lower, ".gz");
  return absl::EndsWith(name, ".csv") || absl::EndsWith(name, ".tsv");
}

// Unset for a file of lines.
absl::StatusOr<std::optional<TableLayout>> ChooseLayout(const FileSample& sample,
                                                        const std::string& path,
                                                        const ParserSettings& settings,
                                                        FileFormat format) {
  SC_RETURN_IF_ERROR(RefuseBinaryFile(sample.lines));
  if (format == FileFormat::kLines || sample.is_blank) return std::nullopt;
  if (format == FileFormat::kAuto && sample.is_json_lines) return std::nullopt;
  SC_RETURN_IF_ERROR(RefuseJsonDocument(sample.lines));

  const bool declared = format == FileFormat::kTable || HasTableExtension(path);
  std::optional<TableLayout> layout = FindTableLayout(sample.lines, settings, declared);
  if (declared && !layout.has_value()) {
    return absl::InvalidArgumentError(
        "has no header row; add one that names the columns, or read each line as text with "
        "--format lines");
  }
  if (layout.has_value() && layout->columns.size() > kMaxFields) {
    return PastLimitError("the table", kMaxFields, "columns", "export fewer");
  }
  return layout;
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> RecordReader::Open(const std::string& path,
                                                                 const ParserSettings& settings,
                                                                 FileFormat format,
                                                                 const std::string& encoding) {
  SC_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> bytes, ByteSource::Open(path, encoding));
  auto lines = std::make_unique<LineSource>(std::move(bytes));
  const FileSample sample = TakeSample(*lines);
  if (settings.version > 1 && format != FileFormat::kLines && IsZeekLog(sample.lines)) {
    return std::make_unique<ZeekReader>(std::move(lines));
  }
  absl::StatusOr<std::optional<TableLayout>> layout = ChooseLayout(sample, path, settings, format);
  if (!layout.ok()) return WithContext(layout.status(), lines->name());
  if (!layout->has_value()) return std::make_unique<LineReader>(std::move(lines));
  return std::make_unique<TableReader>(std::move(lines), **std::move(layout));
}

}  // namespace sparsecore
