#include "files/device.h"

#include <poll.h>

#include "base/bytes.h"
#include "tree/disk.h"

enum { MEMORY_MAJOR = 1, NULL_MINOR = 3, ZERO_MINOR = 5, FULL_MINOR = 7 };
enum { RANDOM_MINOR = 8, URANDOM_MINOR = 9, TERMINAL_MAJOR = 5 };

static long read_nothing(struct file *file, struct io *io) {
  (void)file, (void)io;
  return 0;
}

static long discard(struct file *file, struct io *io) {
  (void)file;
  return (long)io->left;
}

static long refuse(struct file *file, struct io *io) {
  (void)file, (void)io;
  return -ENOSPC;
}

static long stay_at_start(struct file *file, off_t offset, int whence) {
  (void)file, (void)offset, (void)whence;
  return 0;
}

static long read_zeros(struct file *file, struct io *io) {
  static const uint8_t zeros[PAGE_BYTES];
  (void)file;
  size_t total = io->left;
  while (io->left) {
    size_t step = min_size(io->left, sizeof zeros);
    if (io_put(io, zeros, step) < step) return io_faulted(total - io->left);
  }
  return (long)total;
}

static long read_random(struct file *file, struct io *io) {
  (void)file;
  require_draw();
  size_t total = io->left;
  while (io->left) {
    size_t span = io_span(io);
    size_t missed = host_random(io->cursor, span);
    io_advance(io, span - missed);
    if (missed) return io_faulted(total - io->left);
  }
  return (long)total;
}

// The bytes go nowhere, but CmpLog writes here to learn how many of them are readable.
static long write_random(struct file *file, struct io *io) {
  (void)file;
  size_t total = io->left;
  while (io->left) {
    size_t span = io_span(io);
    char byte;
    if (host_copy(&byte, io->cursor, 1)) return io_faulted(total - io->left);
    io_advance(io, min_size(span, PAGE_BYTES - (uintptr_t)io->cursor % PAGE_BYTES));
  }
  return (long)total;
}

// Once the kernel's generator is ready, it asks for no more entropy.
static unsigned poll_random(struct file *file) {
  (void)file;
  return POLLIN | POLLRDNORM;
}

const struct file_kind null_kind = {.read = read_nothing, .write = discard, .seek = stay_at_start};
const struct file_kind zero_kind = {.read = read_zeros, .write = discard, .seek = stay_at_start};
static const struct file_kind urandom_kind = {
    .read = read_random, .write = write_random, .seek = stay_at_start};
static const struct file_kind random_kind = {
    .read = read_random, .write = write_random, .seek = stay_at_start, .poll = poll_random};
static const struct file_kind full_kind = {
    .read = read_zeros, .write = refuse, .seek = stay_at_start};

const struct file_kind *device_kind(const struct stat *st) {
  if (!S_ISCHR(st->st_mode)) return NULL;
  switch (st->st_rdev - disk_device(MEMORY_MAJOR, 0)) {
    case NULL_MINOR: return &null_kind;
    case ZERO_MINOR: return &zero_kind;
    case FULL_MINOR: return &full_kind;
    case RANDOM_MINOR: return &random_kind;
    case URANDOM_MINOR: return &urandom_kind;
    default: return NULL;
  }
}

bool device_is_random(const struct file *file) { return file->kind->read == read_random; }

void device_refuse(const struct inode *inode) {
  // The engine leaves its target without a controlling terminal, and then /dev/tty is no device.
  if (S_ISCHR(inode->st.st_mode) && inode->st.st_rdev == disk_device(TERMINAL_MAJOR, 0)) {
    long fd = kernel(SYS_open, inode->disk->path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (fd == -ENXIO) fail(ENXIO);
    if (fd >= 0) kernel(SYS_close, fd);
  }
  bail(WHY_DEVICE, "the run opens the device %s", inode->disk->path);
}
