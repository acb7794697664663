#include "rezzan/intercept/landing.h"

#include <sys/mman.h>

#include "base/syscall.h"

// Any size past the room proves an overflow, so a vast one is cut to this much more.
enum { MAX_OVERFLOW_BYTES = 64 * 1024 };

struct landing landing_divert(void *destination, size_t size, size_t room) {
  size_t scratch_size = min_size(size, round_up(room, PAGE_BYTES) + MAX_OVERFLOW_BYTES);
  long scratch = raw_syscall(SYS_mmap, NULL, scratch_size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (syscall_failed(scratch)) return (struct landing){destination, size, destination, UNLIMITED};
  bytes_fill((void *)scratch, LANDING_FILL, scratch_size);
  return (struct landing){(void *)scratch, scratch_size, destination, room};
}

size_t landing_extent(const struct landing *landing, size_t unit) {
  const uint8_t *scratch = landing->start;
  size_t extent = landing->size;
  while (extent && scratch[extent - 1] == LANDING_FILL) extent--;
  return (extent + unit - 1) / unit * unit;
}

void landing_deliver(const struct landing *landing, size_t written) {
  written = min_size(written, landing->size);
  check_against_room(landing->destination, written, landing->room, ACCESS_WRITE);
  bytes_copy(landing->destination, landing->start, min_size(written, landing->room));
  raw_syscall(SYS_munmap, landing->start, landing->size);
}
