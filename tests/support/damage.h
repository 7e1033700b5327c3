#ifndef SPARSECORE_TESTS_SUPPORT_DAMAGE_H_
#define SPARSECORE_TESTS_SUPPORT_DAMAGE_H_

#include <filesystem>
#include <fstream>
#include <string>

#include "gtest/gtest.h"

namespace sparsecore {

// The file that holds the model that was stored last.
inline std::filesystem::path NewestBlob(const std::string& store) {
  std::filesystem::path newest;
  for (const auto& entry : std::filesystem::directory_iterator(store)) {
    if (entry.path().extension() == ".blob" && entry.path() > newest) newest = entry.path();
  }
  EXPECT_FALSE(newest.empty()) << "no blob file in " << store;
  return newest;
}

inline void FlipMiddleByte(const std::filesystem::path& path) {
  const auto middle = static_cast<std::streamoff>(std::filesystem::file_size(path) / 2);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(middle).get();
  file.seekp(middle).put(static_cast<char>(~byte));
}

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_DAMAGE_H_
