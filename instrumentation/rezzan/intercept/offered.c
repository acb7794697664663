#include "rezzan/intercept/offered.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/syscall.h"

void check_offered(const void *address, size_t bytes, enum access_type type) {
  if (address) check_against_room(address, bytes, access_room(address, bytes), type);
}

void check_offered_string(const char *text, size_t limit) {
  size_t bytes = 0;
  for (uintptr_t at = (uintptr_t)text, end; text && bytes < limit; at = end) {
    if (!(end = memory_readable_end(at))) return check_offered(text, bytes + 1, ACCESS_READ);
    size_t most = min_size(end - at, limit - bytes), length = REAL(strnlen)((char *)at, most);
    bytes += min_size(length + 1, most);
    if (length < most) break;
  }
  check_read(text, bytes);
}

void check_offered_strings(char *const *list) {
  for (; list; list++) {
    check_offered(list, sizeof *list, ACCESS_READ);
    if (!access_is_readable(list, sizeof *list) || !*list) return;
    check_offered_string(*list, UNLIMITED);
  }
}

// The null device counts any range as sent without looking at it.
static bool reads_what_it_takes(int fd) {
  if (memory_is_sandboxed) return false;
  struct stat status = {0};
  return raw_syscall(SYS_fstat, fd, &status) == 0 && !S_ISCHR(status.st_mode);
}

ssize_t check_sent(int fd, const void *from, size_t size, ssize_t sent) {
  // The pages of a large block are sealed when it is freed.
  if (sent < 0 && size && errno == EFAULT) check_offered(from, 1, ACCESS_READ);
  if (sent <= 0) return sent;
  uintptr_t readable = memory_readable_end((uintptr_t)from);
  size_t known = readable ? readable - (uintptr_t)from : 0;
  // One question about the file is cheaper than one about each page.
  if (known >= (size_t)sent || (sent - known > PAGE_BYTES && reads_what_it_takes(fd)))
    check_read(from, sent);
  else
    check_offered(from, sent, ACCESS_READ);
  return sent;
}
