// Getting memory from the kernel, and knowing what can be read.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct range {
  uintptr_t begin, end;
};

static inline bool range_has(struct range range, uintptr_t address) {
  return address - range.begin < range.end - range.begin;
}

// Zeroed pages, or 0.
uintptr_t memory_map(size_t bytes);
void memory_unmap(uintptr_t address, size_t bytes);

// Notes memory that stays readable, which saves asking the kernel. Callers take turns.
void memory_remember(struct range range);

// Notes that the program may make a range unreadable, so that it is no longer taken on trust.
void memory_doubt(struct range range);

// Whether the page can be read right now. Unless it is on the caller's stack, this asks the kernel:
// programs put guard pages inside their blocks and globals. Uses no vector registers.
bool memory_probe(uintptr_t address);

// The end of some readable memory that holds `address`, or 0 if that is unreadable. Quicker than a
// probe, but it takes remembered memory on trust.
uintptr_t memory_readable_end(uintptr_t address);

// The same without the kernel. If that would have to be asked, the result is not above `address`.
uintptr_t memory_trusted_end(uintptr_t address);

static inline bool memory_is_readable(uintptr_t address) { return memory_readable_end(address); }

// The program has installed a seccomp filter, which may allow only the calls of libc's allocator.
extern bool memory_is_sandboxed __attribute__((visibility("hidden")));
