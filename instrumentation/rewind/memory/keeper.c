#include "rewind/memory/keeper.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os/os.h"
#include "rewind/os/private_fds.h"

static int channel = -1;

// Touches nothing but the runtime's stack, so the target's pages stay as they were.
static noreturn void keep(int fd) {
  const uint8_t zeros[PAGE_BYTES] = {0};
  if (fd > 0) raw_syscall(SYS_close_range, 0, fd - 1, 0);
  raw_syscall(SYS_close_range, fd + 1, ~0U, 0);
  for (uintptr_t address; os_read(fd, &address, sizeof address) == sizeof address;) {
    bool is_mapped = raw_syscall(SYS_msync, address, PAGE_BYTES, MS_ASYNC) == 0;
    if (!os_write(fd, is_mapped ? (const void *)address : zeros, PAGE_BYTES)) break;
  }
  os_exit(0);
}

bool keeper_start(void) {
  int ends[2] = {-1, -1};
  raw_syscall(SYS_close, channel);
  channel = -1;
  if (raw_syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return false;
  uint64_t mask = os_change_mask(SIG_SETMASK, UINT64_MAX);
  long pid = raw_syscall(SYS_clone, CLONE_PARENT | SIGCHLD);
  if (pid == 0) keep(ends[1]);
  os_change_mask(SIG_SETMASK, mask);
  raw_syscall(SYS_close, ends[1]);
  channel = private_fds_move(ends[0]);
  return pid > 0 && channel >= 0;
}

bool keeper_fetch(uintptr_t address, void *page) {
  return raw_syscall(SYS_sendto, channel, &address, sizeof address, MSG_NOSIGNAL, NULL, 0) ==
             sizeof address &&
         os_read(channel, page, PAGE_BYTES) == PAGE_BYTES;
}
