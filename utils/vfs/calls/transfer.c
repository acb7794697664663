// Reading, writing, seeking and copying.

#include <unistd.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "files/device.h"
#include "files/folder.h"
#include "files/pipe.h"
#include "files/real.h"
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
  if (!(file_inode(file)->st.st_mode & S_IFMT)) bail("kernels differ on seeking in event files");
  if (!file->kind->seek) fail(ESPIPE);
  return file;
}

long sys_read(const struct call *c) {
  return transfer_buffer(file_at(c->arg[0]), READING, c->arg[1], c->arg[2], AT_OFFSET);
}

long sys_write(const struct call *c) {
  return transfer_buffer(file_at(c->arg[0]), WRITING, c->arg[1], c->arg[2], AT_OFFSET);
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
  if (flags & ~(RWF_HIPRI | RWF_DSYNC | RWF_SYNC | RWF_APPEND)) bail("I/O has flags %x", flags);
  off_t position = c->arg[3];
  struct file *file =
      position == AT_OFFSET ? file_at(c->arg[0]) : positioned_file(c->arg[0], position);
  if (flags && file->kind != &regular_kind) bail("I/O on a special file has flags %x", flags);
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

// One side of a copy: a file, and the target's pointer to a position or 0.
struct copy_end {
  struct file *file;
  long pointer;
  off_t position;
};

static struct copy_end copy_end(struct file *file, long pointer) {
  struct copy_end end = {file, pointer, file->offset};
  if (pointer) user_read(&end.position, pointer, sizeof end.position);
  return end;
}

static void finish_end(const struct copy_end *end, size_t bytes) {
  off_t position = end->position + (off_t)bytes;
  if (end->pointer)
    user_write(end->pointer, &position, sizeof position);
  else if (end->file->kind == &regular_kind)
    file_set_offset(end->file, position);
}

static size_t bytes_available(const struct copy_end *from, size_t wanted) {
  off_t size = from->file->inode->st.st_size;
  return from->position < size ? min_size(min_size(wanted, IO_MOST_BYTES), size - from->position)
                               : 0;
}

static long copy(const struct copy_end *from, const struct copy_end *to, size_t bytes) {
  require_run();
  char block[4 * PAGE_BYTES];
  for (size_t done = 0; done < bytes;) {
    size_t step = min_size(bytes - done, sizeof block);
    transfer_buffer(from->file, READING, (long)block, step, from->position + (off_t)done);
    long wrote = transfer_buffer(to->file, WRITING, (long)block, step, to->position + (off_t)done);
    if (wrote < 0 && !done) return wrote;
    if (wrote != (long)step) bail("a copy between files stops short");
    done += step;
  }
  finish_end(from, bytes);
  finish_end(to, bytes);
  return (long)bytes;
}

// Pages that are spliced into a pipe fill it in their own way, so it has to have room to spare.
static void check_sendfile_target(const struct file *from, const struct file *to, size_t bytes) {
  bool is_plain = to->kind == &regular_kind || to->kind == &null_kind || to->kind == &outside_kind;
  if (to->kind == &pipe_kind ? !pipe_has_room(to, bytes + PAGE_BYTES)
                             : !is_plain && !S_ISSOCK(to->inode->st.st_mode))
    bail("sendfile has an unusual destination");
  if (from->inode == to->inode) bail("sendfile copies a file to itself");
}

long sys_sendfile(const struct call *c) {
  off_t position = 0;
  if (c->arg[2]) user_read(&position, c->arg[2], sizeof position);
  struct copy_end from = copy_end(file_at(c->arg[1]), c->arg[2]);
  if (!from.file->can_read) return -EBADF;
  if (from.file->kind != &regular_kind) bail("sendfile reads a special file");
  if (from.position < 0 || c->arg[3] < 0 || (off_t)((size_t)from.position + c->arg[3]) < 0)
    return -EINVAL;
  struct copy_end to = copy_end(file_at(c->arg[0]), 0);
  if (!to.file->can_write) return -EBADF;
  size_t bytes = bytes_available(&from, c->arg[3]);
  check_sendfile_target(from.file, to.file, bytes);
  if (to.file->flags & O_APPEND && to.file->kind != &pipe_kind) return -EINVAL;
  return copy(&from, &to, bytes);
}

long sys_copy_file_range(const struct call *c) {
  struct file *source = file_at(c->arg[0]), *target = file_at(c->arg[2]);
  struct copy_end from = copy_end(source, c->arg[1]), to = copy_end(target, c->arg[3]);
  const struct inode *in = file_inode(source), *out = file_inode(target);
  if ((unsigned)c->arg[5]) return -EINVAL;
  if (inode_is_folder(in) || inode_is_folder(out)) return -EISDIR;
  if (!inode_is_regular(in) || !inode_is_regular(out)) return -EINVAL;
  if (!source->can_read || !target->can_write || target->flags & O_APPEND) return -EBADF;
  if (in->mount != out->mount) bail("kernels differ on copy_file_range between file systems");
  size_t wanted = c->arg[4];
  if (from.position + wanted < (size_t)from.position || to.position + wanted < (size_t)to.position)
    return -EOVERFLOW;
  if (from.position < 0 || to.position < 0) bail("copy_file_range has a negative position");
  off_t bytes = (off_t)bytes_available(&from, wanted);
  if (in == out && to.position + bytes > from.position && to.position < from.position + bytes)
    return -EINVAL;
  return copy(&from, &to, bytes);
}
