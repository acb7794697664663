#include "files/signal_queue.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "files/epoll.h"
#include "files/wait.h"

void signal_queue_set_mask(struct inode *inode, uint64_t mask) {
  inode_touch(inode);
  inode->signals.mask = mask & ~(1UL << (SIGKILL - 1) | 1UL << (SIGSTOP - 1));
}

// Only signals that the process sends itself, and those of its timers, are ever queued.
static struct signalfd_siginfo describe(const siginfo_t *info) {
  struct signalfd_siginfo record = {
      .ssi_signo = info->si_signo, .ssi_errno = info->si_errno, .ssi_code = info->si_code};
  if (info->si_code == SI_TIMER) {
    record.ssi_tid = info->si_timerid;
    record.ssi_overrun = info->si_overrun;
  } else {
    record.ssi_pid = info->si_pid;
    record.ssi_uid = info->si_uid;
  }
  if (info->si_code < 0) {
    record.ssi_int = info->si_int;
    record.ssi_ptr = (uintptr_t)info->si_ptr;
  }
  return record;
}

static void note_announced(struct inode *inode, uint64_t signals) {
  if (inode->signals.announced == signals) return;
  inode_touch(inode);
  inode->signals.announced = signals;
}

static long signal_queue_read(struct file *file, struct io *io) {
  struct inode *inode = file->inode;
  struct signalfd_siginfo record;
  size_t done = 0;
  if (io->left < sizeof record) return -EINVAL;
  for (siginfo_t info; io->left >= sizeof record && host_take_signal(inode->signals.mask, &info);) {
    record = describe(&info);
    if (io_put(io, &record, sizeof record) < sizeof record) return io_faulted(done);
    done += sizeof record;
  }
  note_announced(inode, inode->signals.announced & host_pending_signals());
  return done ? (long)done : file_would_block(file);
}

static unsigned signal_queue_poll(struct file *file) {
  struct inode *inode = file->inode;
  uint64_t pending = host_pending_signals() & inode->signals.mask;
  if (pending & ~inode->signals.announced) epoll_wake(inode, POLLIN);
  note_announced(inode, pending);
  return pending ? POLLIN : 0;
}

const struct file_kind signal_queue_kind = {.read = signal_queue_read, .poll = signal_queue_poll};
