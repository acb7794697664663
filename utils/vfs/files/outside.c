#include "files/outside.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bytes.h"
#include "tree/access.h"

struct held_write {
  struct held_write *next;
  int real_fd;
  size_t bytes;
  char data[];
};

static struct held_write *held, **held_end = &held;  // Journalled.

static const char *log_prefix;
static int log_fd;

void outside_start(const char *prefix, int fd) {
  log_prefix = prefix;
  log_fd = fd;
}

struct file *outside_open_log(const char *path) {
  if (!log_prefix || !string_after(path, log_prefix)) return NULL;
  struct file *file = file_new(&outside_kind, NULL, O_WRONLY | O_APPEND);
  file->real_fd = log_fd;
  return file;
}

static long outside_read(struct file *file, struct io *io) {
  (void)io;
  bail(WHY_OUTSIDE, "the run reads inherited descriptor %d", file->real_fd);
}

struct stat outside_status(const struct file *file) {
  struct stat st = {0};
  kernel(SYS_fstat, file->real_fd, &st);
  if (!S_ISREG(st.st_mode) || !file->offset) return st;
  off_t start = file->flags & O_APPEND ? st.st_size : kernel(SYS_lseek, file->real_fd, 0, SEEK_CUR);
  st.st_size = (off_t)max_size(st.st_size, start + file->offset);
  st.st_blocks = (blkcnt_t)max_size(st.st_blocks, round_up(st.st_size, PAGE_BYTES) / 512);
  return st;
}

// Only the kernel knows how a write fails, or how much of it a reader that lags behind takes.
static void require_willing_receiver(struct file *file, size_t bytes) {
  if (identity.file_size_limit != RLIM_INFINITY) {
    struct stat st = outside_status(file);
    if (S_ISREG(st.st_mode) && st.st_size + bytes > identity.file_size_limit)
      bail(WHY_SETTING, "a write to inherited descriptor %d may exceed RLIMIT_FSIZE",
           file->real_fd);
  }
  bool may_refuse = file->flags & O_NONBLOCK;
  if (file->is_saved && file->offset && !may_refuse) return;  // This run has asked already.
  struct pollfd request = {.fd = file->real_fd, .events = POLLOUT};
  kernel(SYS_poll, &request, 1, 0);
  if (request.revents & (POLLERR | POLLHUP) || (may_refuse && !request.revents))
    bail(WHY_OUTSIDE, "inherited descriptor %d may refuse a write", file->real_fd);
}

static long outside_write(struct file *file, struct io *io) {
  size_t bytes = io->left;
  require_willing_receiver(file, bytes);
  struct held_write *write = kept_allocate(sizeof *write + bytes);
  *write = (struct held_write){.real_fd = file->real_fd, .bytes = bytes};
  size_t got = io_get(io, write->data, bytes);
  if (got < bytes) io_abandon(got);
  if (vfs_phase == VFS_SET_UP) {
    run_free(write, sizeof *write + bytes);  // The stock server has said this.
    return (long)bytes;
  }
  JOURNAL_SET(*held_end, write);
  JOURNAL_SET(held_end, &write->next);
  io->position += (off_t)bytes;
  return (long)bytes;
}

static long outside_seek(struct file *file, off_t offset, int whence) {
  long position = kernel(SYS_lseek, file->real_fd, 0, SEEK_CUR);
  if (position < 0) return position;
  if (offset || whence != SEEK_CUR)
    bail(WHY_OUTSIDE, "the run seeks in inherited descriptor %d", file->real_fd);
  return file->offset && file->flags & O_APPEND ? outside_status(file).st_size
                                                : position + file->offset;
}

// Whatever is written here is taken, so a descriptor that cannot be read has nothing to wait for.
static unsigned outside_poll(struct file *file) {
  struct pollfd request = {.fd = file->real_fd, .events = POLLIN | POLLOUT | POLLWRNORM};
  kernel(SYS_poll, &request, 1, 0);
  if (file->can_read || request.revents != (POLLOUT | POLLWRNORM))
    bail(WHY_OUTSIDE, "the run polls inherited descriptor %d", file->real_fd);
  return POLLOUT | POLLWRNORM;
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

void outside_commit(void) {
  for (const struct held_write *write = held; write; write = write->next) send_out(write);
}
