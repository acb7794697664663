#include "rewind/os/zone.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "vfs/host.h"

// The control block comes first.
#define SHARED_BYTES (1UL << 33)
// What one page table maps.
#define TABLE_BYTES (2UL << 20)

static size_t private_used, mapped_bytes, shared_bytes;

// The address is the same as `model` in its bits below `alignment`.
static void *place(size_t bytes, int protection, uintptr_t model, size_t alignment) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  const size_t room = range_bytes(ZONE) - SHARED_BYTES;
  bytes = round_up(bytes, PAGE_BYTES);
  if (bytes == 0 || bytes > room / 2) return NULL;
  for (;;) {
    if (private_used + alignment + bytes > room) private_used = 0;
    private_used += (model - private_used) % alignment;
    uintptr_t address = ZONE.start + SHARED_BYTES + private_used;
    private_used += bytes + PAGE_BYTES;
    long result = raw_syscall(SYS_mmap, address, bytes, protection, flags, -1, 0);
    if (result == -EEXIST) continue;
    if (syscall_failed(result)) return NULL;
    mapped_bytes += bytes;
    return (void *)result;
  }
}

void *zone_map(size_t bytes) { return place(bytes, PROT_READ | PROT_WRITE, 0, PAGE_BYTES); }

void *zone_reserve_for(struct range range) {
  size_t bytes = range_bytes(range);
  return place(bytes, PROT_NONE, range.start, bytes < TABLE_BYTES ? PAGE_BYTES : TABLE_BYTES);
}

void *zone_attach_shared(int segment_id, size_t bytes) {
  long result = raw_syscall(SYS_shmat, segment_id, ZONE.start, 0);
  if (syscall_failed(result)) return NULL;
  mapped_bytes += shared_bytes = bytes;
  return (void *)result;
}

void zone_unmap(void *address, size_t bytes) {
  raw_syscall(SYS_munmap, address, bytes);
  mapped_bytes -= round_up(bytes, PAGE_BYTES);
}

size_t zone_mapped_bytes(void) { return mapped_bytes; }
size_t zone_shared_bytes(void) { return shared_bytes; }

void *host_map(size_t bytes) { return zone_map(bytes); }
void host_unmap(void *address, size_t bytes) { zone_unmap(address, bytes); }
