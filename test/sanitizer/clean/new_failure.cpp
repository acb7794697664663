// An impossible new calls the handler, and then throws.

#include <new>
static int calls;
static char *volatile block;
int main(int argc, char **argv) {
  std::set_new_handler([] { calls++, std::set_new_handler(nullptr); });
  try {
    block = new char[(std::size_t)argc << 60];
  } catch (const std::bad_alloc &) {
    return calls != 1;
  }
  return 1;
}
