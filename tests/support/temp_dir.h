#ifndef SPARSECORE_TESTS_SUPPORT_TEMP_DIR_H_
#define SPARSECORE_TESTS_SUPPORT_TEMP_DIR_H_

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest/gtest.h"

namespace sparsecore {

// A fresh directory, removed with all that is in it.
class TempDir {
 public:
  TempDir() : path_(testing::TempDir() + "sparsecore-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  std::string Path(const std::string& name) const { return path_ + "/" + name; }

  // Returns the file's path.
  std::string Write(const std::string& name, absl::string_view contents) const {
    std::ofstream(Path(name), std::ios::binary) << contents;
    return Path(name);
  }

 private:
  std::string path_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_TEMP_DIR_H_
