// Reading, writing and seeking.

#include <unistd.h>

#include "calls/calls.h"
#include "files/device.h"
#include "files/folder.h"
#include "files/regular.h"

enum direction { READING, WRITING };

#define AT_OFFSET (-1)  // As a position: use and move the file's offset.

static void check_direction(const struct file *file, enum direction direction) {
  if (!(direction == WRITING ? file->can_write : file->can_read)) fail(EBADF);
  if (!(direction == WRITING ? file->kind->write : file->kind->read)) fail(EINVAL);
}

static inline long transfer(struct file *file, enum direction direction, struct io *io,
                            off_t position) {
  off_t start = position == AT_OFFSET ? file->offset : position;
  if ((off_t)((size_t)start + io->left) < 0) return -EINVAL;
  io->position = start;
  long result = (direction == WRITING ? file->kind->write : file->kind->read)(file, io);
  if (position == AT_OFFSET && result > 0 && io->position != start)
    file_set_offset(file, io->position);
  return result;
}

static inline long transfer_buffer(struct file *file, enum direction direction, long buffer,
                                   size_t bytes, off_t position) {
  check_direction(file, direction);
  struct io io;
  io_start(&io, buffer, bytes);
  return transfer(file, direction, &io, position);
}

static long transfer_vector(struct file *file, enum direction direction, const struct call *c,
                            off_t position) {
  check_direction(file, direction);
  struct io io;
  io_start_vector(&io, c->arg[1], c->arg[2]);
  return io.left ? transfer(file, direction, &io, position) : 0;
}

static struct file *positioned_file(long fd, off_t position) {
  if (position < 0) fail(EINVAL);
  struct file *file = file_at(fd);
  // Sockets and pipes have a type; the files of eventfd and its kin have none.
  if (!(file_inode(file)->st.st_mode & S_IFMT))
    bail(WHY_CALL, "kernels differ on seeking in event files");
  if (!file->kind->seek) fail(ESPIPE);
  return file;
}

long sys_read(const struct call *c) {
  return transfer_buffer(file_at(c->arg[0]), READING, c->arg[1], c->arg[2], AT_OFFSET);
}

// Most of what a fuzzed program writes goes to the null device.
long sys_write(const struct call *c) {
  struct file *file = file_at(c->arg[0]);
  if (file->kind == &null_kind && file->can_write && (size_t)c->arg[2] <= IO_MOST_BYTES) {
    user_check_range(c->arg[1], c->arg[2]);
    return c->arg[2];
  }
  return transfer_buffer(file, WRITING, c->arg[1], c->arg[2], AT_OFFSET);
}

long sys_pread64(const struct call *c) {
  struct file *file = positioned_file(c->arg[0], c->arg[3]);
  return transfer_buffer(file, READING, c->arg[1], c->arg[2], c->arg[3]);
}

long sys_pwrite64(const struct call *c) {
  struct file *file = positioned_file(c->arg[0], c->arg[3]);
  return transfer_buffer(file, WRITING, c->arg[1], c->arg[2], c->arg[3]);
}

long sys_readv(const struct call *c) {
  return transfer_vector(file_at(c->arg[0]), READING, c, AT_OFFSET);
}

long sys_writev(const struct call *c) {
  return transfer_vector(file_at(c->arg[0]), WRITING, c, AT_OFFSET);
}

long sys_preadv(const struct call *c) {
  return transfer_vector(positioned_file(c->arg[0], c->arg[3]), READING, c, c->arg[3]);
}

long sys_pwritev(const struct call *c) {
  return transfer_vector(positioned_file(c->arg[0], c->arg[3]), WRITING, c, c->arg[3]);
}

static long transfer_with_flags(const struct call *c, enum direction direction) {
  int flags = c->arg[5];
  if (flags & ~(RWF_HIPRI | RWF_DSYNC | RWF_SYNC | RWF_APPEND))
    bail(WHY_CALL, "I/O has flags %x", flags);
  off_t position = c->arg[3];
  struct file *file =
      position == AT_OFFSET ? file_at(c->arg[0]) : positioned_file(c->arg[0], position);
  if (flags && file->kind != &regular_kind)
    bail(WHY_CALL, "I/O on a special file has flags %x", flags);
  if (!(flags & RWF_APPEND) || direction == READING)
    return transfer_vector(file, direction, c, position);
  struct file appending = *file;
  appending.flags |= O_APPEND;
  appending.is_saved = true;
  long result = transfer_vector(&appending, direction, c, position);
  file_set_offset(file, appending.offset);
  return result;
}

long sys_preadv2(const struct call *c) { return transfer_with_flags(c, READING); }
long sys_pwritev2(const struct call *c) { return transfer_with_flags(c, WRITING); }

long sys_lseek(const struct call *c) {
  struct file *file = file_at(c->arg[0]);
  unsigned whence = c->arg[2];
  if (whence > SEEK_HOLE) return -EINVAL;
  if (file->kind->seek) return file->kind->seek(file, c->arg[1], (int)whence);
  return file->inode->st.st_mode & S_IFMT ? -ESPIPE : 0;
}

long sys_getdents64(const struct call *c) {
  struct file *file = file_at(c->arg[0]);
  if (!inode_is_folder(file_inode(file))) return -ENOTDIR;
  return folder_read_records(file, c->arg[1], (unsigned)c->arg[2]);
}
