// No exception is active at start, even after a run that exited inside catch.
#include "check.h"

#include <exception>
#include <stdexcept>

static int unwound;
struct Frame {
  ~Frame() { unwound++; }
};

static void on_terminate() { _exit(9); }

static void parse(int depth) {
  Frame frame;
  if (depth == 0) throw std::runtime_error("bad token");
  parse(depth - 1);
}

int main(int argc, char **argv) {
  CHECK(!std::current_exception());
  CHECK(std::get_terminate() != on_terminate);
  int c = first_byte(argv[1]);
  if (c == 0xa7) std::set_terminate(on_terminate);
  unwound = 0;
  try {
    parse(c % 8);
  } catch (const std::exception &error) {
    CHECK(unwound == c % 8 + 1);
    CHECK(strcmp(error.what(), "bad token") == 0);
    if (c >= 'a') exit(2);
  }
  return 0;
}
