#include "engine/events/files/cell_splitter.h"

#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {

CellSplitter::CellSplitter(char separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, kMaxValueBytes);
}

CellSplitter::~CellSplitter() { csv_free(&parser_); }

CellSplitter::Result CellSplitter::Start(absl::string_view line) {
  const Result strict = Restart(line, CSV_STRICT);
  if (strict != Result::kStrayQuote) return strict;
  return Restart(line, 0) == Result::kComplete ? Result::kComplete : Result::kStrayQuote;
}

CellSplitter::Result CellSplitter::Restart(absl::string_view line, unsigned char options) {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_opts(&parser_, options | CSV_REPALL_NL);
  // Lines are already split, so a CR that is left belongs to its cell.
  csv_set_term_func(&parser_, [](unsigned char byte) -> int { return byte == '\n' ? 1 : 0; });
  cells_.Clear();
  filled_size_ = 0;
  complete_ = false;
  return Continue(line);
}

CellSplitter::Result CellSplitter::Continue(absl::string_view line) {
  const auto on_cell = [](void* bytes, size_t size, void* context) {
    CellSplitter& self = *static_cast<CellSplitter*>(context);
    if (self.cells_.size() > kMaxFields) return;
    const absl::string_view cell = Trim({static_cast<const char*>(bytes), size});
    self.cells_.Add("", cell);
    if (!cell.empty()) self.filled_size_ = self.cells_.size();
  };
  const auto on_row = [](int, void* context) {
    static_cast<CellSplitter*>(context)->complete_ = true;
  };
  for (const absl::string_view part : {line, absl::string_view("\n")}) {
    if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_row, this) != part.size()) {
      return Result::kStrayQuote;
    }
  }
  return complete_ ? Result::kComplete : Result::kInsideQuotes;
}

}  // namespace sparsecore
