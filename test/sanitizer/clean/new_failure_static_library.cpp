// Every form of a failing new, with a C++ library that is linked statically.
// flags: -std=c++17 -static-libstdc++ -static-libgcc
#include <exception>
#include <new>

static volatile std::size_t huge = 1UL << 60;
static void *volatile block;
static int calls;

template <class... Extra>
static bool throws(Extra... extra) {
  int caught = 0;
  try {
    block = operator new(huge, extra...);
  } catch (const std::exception &) {
    caught++;
  }
  try {
    block = operator new[](huge, extra...);
  } catch (...) {
    caught++;
  }
  return caught == 2;
}

template <class... Extra>
static bool gives_null(Extra... extra) {
  return !(block = operator new(huge, extra..., std::nothrow)) &&
         !(block = operator new[](huge, extra..., std::nothrow));
}

static bool all_fail() {
  return throws() && throws(std::align_val_t{64}) && gives_null() &&
         gives_null(std::align_val_t{64});
}

int main() {
  if (!all_fail()) return 1;
  std::set_new_handler([] { calls++, throw std::bad_alloc(); });
  if (!all_fail() || calls != 8) return 2;
  std::set_new_handler([] { calls++, std::set_new_handler(nullptr); });
  return !gives_null() || calls != 9 || std::uncaught_exceptions() || std::current_exception();
}
