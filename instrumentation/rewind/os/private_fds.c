#include "rewind/os/private_fds.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"

// They end at the usual limit, which keeps the kernel's table small.
enum { PRIVATE_COUNT = 160, USUAL_LIMIT = 1024, FEWEST_PRIVATE = 24 };

static int first, highest_open;

bool private_fds_visit_all(void (*visit)(int fd)) {
  long folder = raw_syscall(SYS_open, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  _Alignas(struct dirent64) char block[PAGE_BYTES] = "";
  for (long got; (got = raw_syscall(SYS_getdents64, folder, block, sizeof block)) > 0;) {
    for (long at = 0; at < got; at += ((struct dirent64 *)(block + at))->d_reclen) {
      const char *name = ((struct dirent64 *)(block + at))->d_name;
      if (*name == '.') continue;
      int fd = (int)text_parse(&name, 10);
      if (fd != folder) visit(fd);
    }
  }
  raw_syscall(SYS_close, folder);
  return true;
}

static void note_open(int fd) {
  if (fd > highest_open) highest_open = fd;
}

const char *private_fds_start(void) {
  struct rlimit limit = {0};
  raw_syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  if (!private_fds_visit_all(note_open)) return "/proc/self/fd cannot be read";
  first = (int)min_size(limit.rlim_cur, USUAL_LIMIT) - PRIVATE_COUNT;
  if (first <= highest_open) first = highest_open + 1;
  return (rlim_t)first + FEWEST_PRIVATE <= limit.rlim_cur ? NULL
                                                          : "the descriptor limit is too low";
}

int private_fds_first(void) { return first; }
bool private_fds_include(int fd) { return fd >= first; }

int private_fds_copy(int fd) { return (int)raw_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, first); }

int private_fds_move(long fd) {
  if (fd < 0) return (int)fd;
  int copy = private_fds_copy((int)fd);
  raw_syscall(SYS_close, fd);
  return copy;
}
