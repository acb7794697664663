#include "files/real.h"

#include <linux/magic.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/bytes.h"
#include "core/clock.h"
#include "core/quota.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"

struct held_write {
  struct held_write *next;
  int real_fd;
  size_t bytes;
  char data[];
};

static struct held_write *held, **held_end = &held;

static int open_fds[QUOTA_KERNEL_FILES];
static size_t open_count;

long real_transfer(long number, int real_fd, struct io *io) {
  long done = 0;
  while (io->left) {
    size_t span = io_span(io);
    long moved = kernel(number, real_fd, io->cursor, span, io->position);
    if (moved < 0) return done ? done : moved;
    io_advance(io, moved);
    io->position += moved;
    done += moved;
    if ((size_t)moved < span) break;
  }
  return done;
}

static long outside_read(struct file *file, struct io *io) {
  (void)io;
  bail(WHY_OUTSIDE, "the run reads inherited descriptor %d", file->real_fd);
}

static long outside_write(struct file *file, struct io *io) {
  require_run();
  if (identity.file_size_limit != identity.real_file_size_limit)
    bail(WHY_OUTSIDE, "the run writes to inherited descriptor %d under RLIMIT_FSIZE",
         file->real_fd);
  size_t bytes = io->left;
  struct held_write *write = run_allocate(sizeof *write + bytes);
  *write = (struct held_write){.real_fd = file->real_fd, .bytes = bytes};
  size_t got = io_get(io, write->data, bytes);
  if (got < bytes) io_abandon(got);
  *held_end = write;
  held_end = &write->next;
  return (long)bytes;
}

static long outside_seek(struct file *file, off_t offset, int whence) {
  require_run();
  long position = kernel(SYS_lseek, file->real_fd, 0, SEEK_CUR);
  if (position < 0) return position;
  if (offset || whence != SEEK_CUR)
    bail(WHY_OUTSIDE, "the run seeks in inherited descriptor %d", file->real_fd);
  for (const struct held_write *write = held; write; write = write->next)
    if (write->real_fd == file->real_fd) position += (long)write->bytes;
  return position;
}

static unsigned outside_poll(struct file *file) {
  bail(WHY_OUTSIDE, "the run polls inherited descriptor %d", file->real_fd);
}

const struct file_kind outside_kind = {
    .read = outside_read, .write = outside_write, .seek = outside_seek, .poll = outside_poll};

static void send_out(const struct held_write *write) {
  for (size_t done = 0; done < write->bytes;) {
    long wrote = kernel(SYS_write, write->real_fd, write->data + done, write->bytes - done);
    if (wrote == -EINTR) continue;
    if (wrote <= 0) return;
    done += wrote;
  }
}

void real_commit(void) {
  for (; held; held = held->next) send_out(held);
  held_end = &held;
}

void real_reserve(void) {
  require_run();
  if (open_count == QUOTA_KERNEL_FILES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d open kernel files", QUOTA_KERNEL_FILES);
}

void real_adopt(struct file *file, long real_fd) {
  if (real_fd == -EMFILE) bail(WHY_QUOTA, "no descriptor is left for the VFS");
  if (real_fd < 0) fail((int)-real_fd);
  file->real_fd = open_fds[open_count++] = disk_make_private(real_fd);
}

static void close_real(struct file *file) {
  kernel(SYS_close, file->real_fd);
  for (size_t i = 0; i < open_count; i++)
    if (open_fds[i] == file->real_fd) open_fds[i] = open_fds[--open_count];
}

static long live_read(struct file *file, struct io *io) {
  long result = real_transfer(SYS_pread64, file->real_fd, io);
  if (result == -EAGAIN || result == -ESPIPE)
    bail(WHY_OUTSIDE, "%s is a stream", file->inode->disk->path);
  return result;
}

static long live_seek(struct file *file, off_t offset, int whence) {
  if (whence == SEEK_CUR) kernel(SYS_lseek, file->real_fd, file->offset, SEEK_SET);
  long position = kernel(SYS_lseek, file->real_fd, offset, whence);
  return position < 0 ? position : file_set_offset(file, position);
}

static unsigned real_poll(struct file *file) {
  struct pollfd request = {.fd = file->real_fd, .events = POLLIN | POLLOUT | POLLPRI | POLLRDNORM};
  kernel(SYS_poll, &request, 1, 0);
  return (unsigned short)request.revents;
}

static const struct file_kind live_kind = {
    .read = live_read, .seek = live_seek, .poll = real_poll, .release = close_real};

struct file *real_open_live(struct inode *inode, int flags) {
  real_reserve();
  const char *path = inode->disk->path;
  // Reading these takes their data away from other readers.
  bool is_consumed = string_equal(path, "/proc/kmsg") || inode->mount->info.f_type == TRACEFS_MAGIC;
  if ((flags & O_ACCMODE) != O_RDONLY || is_consumed) bail(WHY_DEVICE, "the run opens %s", path);
  struct file *file = file_new(&live_kind, inode, flags);
  real_adopt(file, kernel(SYS_open, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return file;
}

static bool is_running_timer(struct file *file) {
  struct itimerspec timer = {0};
  kernel(SYS_timerfd_gettime, file->real_fd, &timer);
  return timer.it_value.tv_sec || timer.it_value.tv_nsec || real_poll(file);
}

long real_wait(struct file *const *files, size_t count, int64_t nanoseconds, const uint64_t *mask) {
  struct pollfd requests[QUOTA_KERNEL_FILES];
  bool will_end = nanoseconds >= 0;
  for (size_t i = 0; i < count; i++) {
    requests[i] = (struct pollfd){.fd = files[i]->real_fd, .events = POLLIN};
    will_end = will_end || is_running_timer(files[i]);
  }
  // An endless wait is still tried for an instant: `mask` may let in a signal that is pending.
  struct timespec timeout = ns_to_timespec(nanoseconds < 0 ? 0 : nanoseconds);
  const struct timespec *limit = will_end && nanoseconds < 0 ? NULL : &timeout;
  if (kernel(SYS_ppoll, requests, count, limit, mask, sizeof *mask) != -EINTR) {
    if (!will_end) bail(WHY_OUTSIDE, "the run waits for an event from outside");
    return 0;
  }
  if (mask && !host_deliver_under(*mask))
    bail(WHY_SIGNAL, "a signal ends a wait with its own signal mask");
  return -EINTR;
}

// The real descriptor never blocks.
static long notifier_read(struct file *file, struct io *io) {
  size_t span = io->left ? io_span(io) : 0;
  if (span != io->left) bail(WHY_CALL, "the run scatters a read of a timerfd or signalfd");
  for (;;) {
    long result = kernel(SYS_read, file->real_fd, io->cursor, span);
    if (result != -EAGAIN || file->flags & O_NONBLOCK) return result;
    if (real_wait(&file, 1, -1, NULL))
      bail(WHY_SIGNAL, "a signal interrupts the read of a timerfd");
  }
}

const struct file_kind notifier_kind = {
    .read = notifier_read, .poll = real_poll, .release = close_real};

void real_rewind(void) {
  held = NULL;
  held_end = &held;
  while (open_count) kernel(SYS_close, open_fds[--open_count]);
}
