// Judging ranges of memory, for the allocator and the libc interceptors.
//
// Tokens need no set-up, so all of this works at any time, before the runtime's initializer too, in
// any thread and in signal handlers. Nothing here changes errno. A report finds its own stack
// trace: its first frame is the outermost function of the runtime, so call these without a
// tail call from the function whose name the user should see.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum access_type { ACCESS_READ, ACCESS_WRITE };

static inline const char *access_name(enum access_type type) {
  return type == ACCESS_WRITE ? "WRITE" : "READ";
}

// Reports if the range holds a forbidden byte, or if `bytes` is negative as a signed
// number. Reads the range, so it faults where the access itself would.
void access_check(const void *address, size_t bytes, enum access_type type);

// How many bytes from `address` on, at most `limit`, come before the first forbidden one. Never
// faults: unreadable memory is for the kernel or libc to object to, so it yields `limit`. The cost
// grows with the result, except near the start of a heap block.
size_t access_room(const void *address, size_t limit);

// Whether reading the range would not fault.
bool access_is_readable(const void *address, size_t bytes);

// Reports an access of `bytes` at `address`, of which only the first `room` were allowed. The
// access may have happened already, and wiped out the tokens. Like every report of a call, this
// returns if the error is suppressed, and with halt_on_error=0.
void report_access(const void *address, size_t bytes, size_t room, enum access_type type);

// Reports FUNCTION-param-overlap.
void report_overlap(const char *function, const void *to, size_t to_bytes, const void *from,
                    size_t from_bytes);

static inline void access_check_overlap(const char *function, const void *to, size_t to_bytes,
                                        const void *from, size_t from_bytes) {
  const char *a = to, *b = from;
  if (to_bytes && from_bytes && a < b + from_bytes && b < a + to_bytes)
    report_overlap(function, to, to_bytes, from, from_bytes);
}
