#include "rewind/zone.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "vfs/host.h"

// Shared mappings come first, so that one call covers them all.
#define SHARED_BYTES (1UL << 30)

static size_t shared_used, private_used, mapped_bytes;

static void *place(size_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  const size_t room = range_bytes(ZONE) - SHARED_BYTES;
  bytes = round_up(bytes, PAGE_BYTES);
  if (bytes == 0 || bytes > room / 2) return NULL;
  for (;;) {
    if (private_used + bytes > room) private_used = 0;
    uintptr_t address = ZONE.start + SHARED_BYTES + private_used;
    private_used += bytes + PAGE_BYTES;
    long result = raw_syscall(SYS_mmap, address, bytes, protection, flags, -1, 0);
    if (result == -EEXIST) continue;
    if (syscall_failed(result)) return NULL;
    mapped_bytes += bytes;
    return (void *)result;
  }
}

void *zone_map(size_t bytes) { return place(bytes, PROT_READ | PROT_WRITE); }
void *zone_reserve(size_t bytes) { return place(bytes, PROT_NONE); }

static void *note_shared(long result, size_t bytes) {
  if (syscall_failed(result)) return NULL;
  bytes = round_up(bytes, PAGE_BYTES);
  shared_used += bytes;
  mapped_bytes += bytes;
  raw_syscall(SYS_madvise, result, bytes, MADV_DONTFORK);
  return (void *)result;
}

void *zone_map_shared(size_t bytes) {
  return note_shared(raw_syscall(SYS_mmap, ZONE.start + shared_used, bytes, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
                     bytes);
}

void *zone_attach_shared(int segment_id, size_t bytes) {
  return note_shared(raw_syscall(SYS_shmat, segment_id, ZONE.start + shared_used, 0), bytes);
}

void zone_unmap(void *address, size_t bytes) {
  raw_syscall(SYS_munmap, address, bytes);
  mapped_bytes -= round_up(bytes, PAGE_BYTES);
}

void zone_share_with_child(bool share) {
  raw_syscall(SYS_madvise, ZONE.start, shared_used, share ? MADV_DOFORK : MADV_DONTFORK);
}

size_t zone_mapped_bytes(void) { return mapped_bytes; }

void *host_map(size_t bytes) { return zone_map(bytes); }
void host_unmap(void *address, size_t bytes) { zone_unmap(address, bytes); }
