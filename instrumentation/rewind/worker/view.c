// The target's mappings as /proc/self/maps would list them in a plain fork.
#include <fcntl.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/gate/patches.h"
#include "rewind/memory/heap.h"
#include "rewind/memory/spares.h"
#include "rewind/os/os.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"
#include "vfs/host.h"

static bool is_ours(const char *line) {
  uintptr_t start = text_parse(&line, 16);
  return range_has(ZONE, start) || patches_have_stubs_at(start);
}

size_t host_describe_mappings(char *buffer, size_t capacity) {
  if (run_has_snapshot() && !heap_clear_spare_from(heap_spare())) return 0;
  spares_stop();
  long fd = raw_syscall(SYS_open, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  size_t bytes = os_read((int)fd, buffer, capacity), kept = 0;
  raw_syscall(SYS_close, fd);
  if (bytes == capacity) return 0;
  for (size_t start = 0, end = 0; start < bytes; start = end) {
    while (end < bytes && buffer[end++] != '\n') continue;
    if (is_ours(buffer + start)) continue;
    bytes_copy(buffer + kept, buffer + start, end - start);
    kept += end - start;
  }
  return kept;
}
