// A destination for a call that is told how much it may write, and says afterwards how much it did.
//
// Overstating that size is harmless until the data is there, so it is not an error. If the
// destination is too small for the size, the call writes to a scratch mapping instead: an overflow
// is then reported with the tokens, the allocator's data and the stack still intact.
#pragma once

#include "rezzan/intercept/offered.h"

struct landing {
  void *start;  // Where the call is to write,
  size_t size;  // and the size to give it, in bytes.
  void *destination;
  size_t room;  // UNLIMITED if `start` is the destination and nothing can go wrong.
};

struct landing landing_divert(void *destination, size_t size, size_t room);
void landing_deliver(const struct landing *landing, size_t written);

// `expected` is at most `size`, and the call will not write more than that.
SPECIALIZED struct landing landing_open_for(void *destination, size_t size, size_t expected) {
  size_t room = destination ? access_room(destination, expected) : expected;
  if (room < expected) return landing_divert(destination, size, room);
  return (struct landing){destination, size, destination, UNLIMITED};
}

SPECIALIZED struct landing landing_open(void *destination, size_t size) {
  return landing_open_for(destination, size, size);
}

// For the kernel's calls that take the size by address, which may be a bad one.
SPECIALIZED struct landing landing_open_sized(void *destination, const unsigned *size) {
  if (destination) check_offered(size, sizeof *size, ACCESS_WRITE);
  bool is_wanted = destination && access_is_readable(size, sizeof *size);
  return landing_open(destination, is_wanted ? *size : 0);
}

// read and its kin refuse a range that leaves the address space, and would take a landing for it.
SPECIALIZED bool is_past_user_space(const void *start, size_t size) {
  const uintptr_t user_end = 1UL << 47;
  return size > user_end || (uintptr_t)start > user_end - size;
}

// A scratch mapping starts out filled with LANDING_FILL, for calls whose result gives no count.
enum { LANDING_FILL = 0xff };

// How far the call wrote, in whole units, judging by the fill that it left.
size_t landing_extent(const struct landing *landing, size_t unit);

SPECIALIZED bool landing_is_diverted(const struct landing *landing) {
  return landing->room != UNLIMITED;
}

// `written` is evaluated only if it matters.
#define LANDING_CLOSE(landing, written) \
  (landing_is_diverted(landing) ? landing_deliver(landing, written) : (void)0)
