#include "rewind/calls/random.h"

#include <errno.h>
#include <gnu/libc-version.h>

#include "base/syscall.h"
#include "rewind/os/modules.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "vfs/host.h"

bool host_may_draw(void) { return draws_are_allowed(); }

size_t host_random(void *buffer, size_t bytes) {
  uint64_t block[32];
  for (size_t done = 0; done < bytes;) {
    size_t step = min_size(bytes - done, sizeof block);
    for (size_t i = 0; i * sizeof *block < step; i++) block[i] = draws_random();
    size_t missed = host_copy((char *)buffer + done, block, step);
    done += step;
    if (missed) return bytes - done + missed;
  }
  return 0;
}

// glibc's first malloc draws a key that only guards against double frees, and so decides nothing.
static bool is_allocator_key(const struct call *call) {
  struct range libc = modules_range_at((uintptr_t)gnu_get_libc_version);
  return call->arg[1] == sizeof(uintptr_t) && range_has(libc, call->arg[0]);
}

long random_get(const struct call *call) {
  if (is_allocator_key(call)) return call_pass(call);
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  long refusal = call->arg[2] ? raw_syscall(SYS_getrandom, NULL, 0, call->arg[2]) : 0;
  if (refusal) return refusal;
  size_t bytes = min_size(call->arg[1], INT32_MAX & -PAGE_BYTES);
  size_t done = bytes - host_random((void *)call->arg[0], bytes);
  return done || !bytes ? (long)done : -EFAULT;
}
