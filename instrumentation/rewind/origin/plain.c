#include "rewind/origin/plain.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os/fork.h"
#include "rewind/os/os.h"

static struct {
  int id;
  size_t bytes;
} maps[2];

static void clear_map(int id, size_t bytes) {
  long address = raw_syscall(SYS_shmat, id, NULL, 0);
  if (syscall_failed(address)) return;
  bytes_fill((void *)address, 0, bytes);
  raw_syscall(SYS_shmdt, address);
}

// The stock server forks once it has read the request, which is the pipe's last word. By then the
// engine would have cleared its maps of what set-up has recorded.
static bool is_stock_fork(void) {
  int unread = -1;
  raw_syscall(SYS_ioctl, ENGINE_REQUEST_FD, FIONREAD, &unread);
  if (unread != 0) return false;
  for (size_t i = 0; i < COUNT_OF(maps); i++) clear_map(maps[i].id, maps[i].bytes);
  return true;
}

static void move_descriptor(long from, int to) {
  if (from < 0 || raw_syscall(SYS_dup2, from, to) < 0) os_exit(1);
  raw_syscall(SYS_close, from);
}

void plain_prepare(const struct link_launch *launch) {
  const uint32_t request = 0;
  int ends[2] = {-1, -1};
  raw_syscall(SYS_pipe2, ends, 0);
  os_write(ends[1], launch->replies, launch->reply_count * sizeof *launch->replies);
  os_write(ends[1], &request, sizeof request);
  raw_syscall(SYS_close, ends[1]);
  move_descriptor(ends[0], ENGINE_REQUEST_FD);
  move_descriptor(raw_syscall(SYS_open, "/dev/null", O_WRONLY), ENGINE_ANSWER_FD);
  // What it sends to its process group must not reach the origin or a worker.
  raw_syscall(SYS_setpgid, 0, 0);
  maps[0] = (__typeof__(*maps)){launch->map_id, launch->map_bytes};
  maps[1] = (__typeof__(*maps)){launch->comparisons_id, launch->comparison_bytes};
  fork_is_skipped = is_stock_fork;
}
