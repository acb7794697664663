// Streams and std::filesystem copy, rename, list and remove files.
#include "../../rewind/cases/check.h"

#include <filesystem>
#include <fstream>
#include <iterator>

namespace fs = std::filesystem;

int main(int argc, char **argv) {
  const fs::path root = "work-" + std::to_string(getpid());
  CHECK(fs::create_directories(root / "a/b") && fs::copy_file(argv[1], root / "a/copy"));
  std::ofstream(root / "a/copy", std::ios::app) << "more";
  CHECK(fs::file_size(root / "a/copy") == fs::file_size(argv[1]) + 4);
  fs::rename(root / "a", root / "c");
  fs::permissions(root / "c/copy", fs::perms::owner_read);
  const auto earlier = fs::last_write_time(root / "c/copy") - std::chrono::hours(1);
  fs::last_write_time(root / "c/copy", earlier);
  CHECK(fs::last_write_time(root / "c/copy") == earlier);
  CHECK(fs::equivalent(fs::canonical(root / "c/b/.."), root / "c"));
  CHECK(std::distance(fs::recursive_directory_iterator(root), {}) == 3);
  CHECK(fs::remove_all(root) == 4 && !fs::exists(root));
  return 0;
}
