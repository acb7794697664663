// Rust's start-up and conservative collectors ask for the main thread's stack, through
// /proc/self/maps.
#include "../../rewind/cases/check.h"

#include <pthread.h>
int main(int argc, char **argv) {
  pthread_attr_t attr;
  void *low;
  size_t size;
  CHECK(pthread_getattr_np(pthread_self(), &attr) == 0);
  CHECK(pthread_attr_getstack(&attr, &low, &size) == 0);
  CHECK((size_t)((char *)__builtin_frame_address(0) - (char *)low) < size);
  if (first_byte(argv[1]) == 'a') puts("a");
}
