// cin is not at end of file and cout has its default format in each run.
// input: stdin
#include "check.h"

#include <iostream>

int main(int argc, char **argv) {
  CHECK(std::cin.good() && std::cout.good());
  CHECK(std::cout.flags() == (std::ios::dec | std::ios::skipws));
  CHECK(std::cout.precision() == 6 && std::cin.tie() == &std::cout);
  CHECK(std::ios::sync_with_stdio(false));
  struct stat st;
  CHECK(fstat(0, &st) == 0);
  int c = std::cin.peek();
  if (c & 1) std::cout << std::hex << c << '\n';
  if (c == 0xa7) std::cout.precision(2);
  if (c == '#') return 0;
  std::cin.tie(nullptr);
  char block[8192];
  off_t total = 0;
  do {
    std::cin.read(block, sizeof block);
    total += std::cin.gcount();
  } while (std::cin);
  CHECK(std::cin.eof());
  CHECK(!S_ISREG(st.st_mode) || total == st.st_size);
  return 0;
}
