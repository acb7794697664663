// Copying between descriptors: sendfile, copy_file_range and splice.

#include "base/bytes.h"
#include "calls/calls.h"
#include "files/device.h"
#include "files/outside.h"
#include "files/pipe.h"
#include "files/regular.h"
#include "files/wait.h"
#include "net/peer.h"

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
  else if (end->file->kind == &regular_kind ||
           (end->file->kind == &outside_kind && vfs_phase != VFS_SET_UP))
    file_set_offset(end->file, position);
}

static size_t bytes_available(const struct copy_end *from, size_t wanted) {
  inode_observe(from->file->inode);
  off_t size = from->file->inode->st.st_size;
  return from->position < size ? min_size(min_size(wanted, IO_MOST_BYTES), size - from->position)
                               : 0;
}

typedef long mover(struct file *file, struct io *io);

static long move(mover *how, const struct copy_end *end, size_t done, char *block, size_t bytes) {
  struct io io;
  io_start(&io, (long)block, bytes);
  io.position = end->position + (off_t)done;
  return how(end->file, &io);
}

// `from` has `bytes` to give.
static long copy(const struct copy_end *from, const struct copy_end *to, size_t bytes) {
  char block[16 * PAGE_BYTES];
  for (size_t done = 0; done < bytes;) {
    size_t step = min_size(bytes - done, sizeof block);
    move(from->file->kind->read, from, done, block, step);
    long wrote = move(to->file->kind->write, to, done, block, step);
    if (wrote < 0 && !done) return wrote;
    if (wrote != (long)step) bail(WHY_CALL, "a copy between files stops short");
    done += step;
  }
  finish_end(from, bytes);
  finish_end(to, bytes);
  return (long)bytes;
}

static void lend_pages(struct inode *inode) {
  inode_touch(inode);
  inode->content.is_spliced = true;
}

static long copy_to_pipe(const struct copy_end *from, struct file *pipe, size_t wanted,
                         bool may_block) {
  inode_observe(from->file->inode);
  pipe_require_slot(pipe, may_block);
  lend_pages(from->file->inode);
  size_t bytes = bytes_available(from, wanted), done = 0;
  char page[PAGE_BYTES];
  while (done < bytes) {
    size_t step = min_size(bytes - done, PAGE_BYTES - (from->position + done) % PAGE_BYTES);
    move(from->file->kind->read, from, done, page, step);
    if (!pipe_add_piece(pipe, page, step)) break;
    done += step;
  }
  finish_end(from, done);
  return (long)done;
}

static void check_range(const struct copy_end *end, size_t bytes) {
  if (end->position < 0 || (ssize_t)bytes < 0 || (off_t)(end->position + bytes) < 0) fail(EINVAL);
}

static void check_destination(const struct file *file) {
  if (file->flags & O_APPEND) fail(EINVAL);
  if (file->kind != &regular_kind && file->kind != &null_kind && file->kind != &outside_kind &&
      !S_ISSOCK(file->inode->st.st_mode))
    bail(WHY_CALL, "the run copies to an unusual file");
}

long sys_sendfile(const struct call *c) {
  struct copy_end from = copy_end(file_at(c->arg[1]), c->arg[2]);
  if (!from.file->can_read) return -EBADF;
  if (from.file->kind != &regular_kind) bail(WHY_CALL, "sendfile reads a special file");
  check_range(&from, c->arg[3]);
  struct copy_end to = copy_end(file_at(c->arg[0]), 0);
  if (!to.file->can_write) return -EBADF;
  // It fails past the largest file size of either side, which is 2 GiB for some file systems.
  if (from.position >= INT32_MAX) bail(WHY_CALL, "sendfile reads beyond 2 GiB");
  if (to.file->kind == &pipe_kind) return copy_to_pipe(&from, to.file, c->arg[3], true);
  check_destination(to.file);
  // The peer reads at once, and so gives the pages back.
  if (to.file->kind == &socket_kind && !peer_is_behind(to.file)) lend_pages(from.file->inode);
  if (from.file->inode == to.file->inode) bail(WHY_CALL, "sendfile copies a file to itself");
  return copy(&from, &to, bytes_available(&from, c->arg[3]));
}

long sys_copy_file_range(const struct call *c) {
  struct file *source = file_at(c->arg[0]), *target = file_at(c->arg[2]);
  struct copy_end from = copy_end(source, c->arg[1]), to = copy_end(target, c->arg[3]);
  const struct inode *in = file_inode(source), *out = file_inode(target);
  if ((unsigned)c->arg[5]) return -EINVAL;
  if (inode_is_folder(in) || inode_is_folder(out)) return -EISDIR;
  if (!inode_is_regular(in) || !inode_is_regular(out)) return -EINVAL;
  if (!source->can_read || !target->can_write || target->flags & O_APPEND) return -EBADF;
  if (in->mount != out->mount)
    bail(WHY_FILE, "kernels differ on copy_file_range between file systems");
  size_t wanted = c->arg[4];
  if (from.position + wanted < (size_t)from.position || to.position + wanted < (size_t)to.position)
    return -EOVERFLOW;
  if (from.position < 0 || to.position < 0)
    bail(WHY_CALL, "copy_file_range has a negative position");
  off_t bytes = (off_t)bytes_available(&from, wanted);
  if (in == out && to.position + bytes > from.position && to.position < from.position + bytes)
    return -EINVAL;
  return copy(&from, &to, bytes);
}

static long copy_from_pipe(const struct copy_end *from, const struct copy_end *to, size_t wanted,
                           bool may_block) {
  check_destination(to->file);
  check_range(to, wanted);
  inode_claim(to->file->inode);
  if (to->file->kind != &null_kind && !peer_is_behind(to->file) &&
      (to->file->kind != &regular_kind || to->file->inode->content.seals & ~F_SEAL_SEAL))
    bail(WHY_CALL, "the run splices to a file that may refuse the data");
  size_t bytes = min_size(wanted, from->file->kind->unread_bytes(from->file));
  if (bytes && from->file->inode->watches)
    bail(WHY_CALL, "the run splices from a pipe that epoll watches");
  if (bytes) return copy(from, to, bytes);
  if (!pipe_has_writers(from->file)) return 0;
  return may_block ? file_would_block(from->file) : -EAGAIN;
}

// The kernel may move more at once, depending on how the data came in.
static long copy_from_peer(const struct copy_end *from, struct file *pipe, size_t wanted,
                           bool may_block) {
  if (from->pointer) return -EINVAL;
  pipe_require_slot(pipe, may_block);
  char page[PAGE_BYTES];
  long bytes = move(from->file->kind->read, from, 0, page, min_size(wanted, sizeof page));
  if (bytes > 0) pipe_add_piece(pipe, page, bytes);
  return bytes;
}

long sys_splice(const struct call *c) {
  size_t wanted = c->arg[4];
  unsigned flags = c->arg[5];
  if (!wanted) return 0;
  if (flags & ~(SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT)) return -EINVAL;
  struct file *source = file_at(c->arg[0]), *target = file_at(c->arg[2]);
  bool is_from_pipe = S_ISFIFO(file_inode(source)->st.st_mode);
  bool is_to_pipe = S_ISFIFO(file_inode(target)->st.st_mode);
  if ((is_from_pipe && c->arg[1]) || (is_to_pipe && c->arg[3])) return -ESPIPE;
  struct copy_end from = copy_end(source, c->arg[1]), to = copy_end(target, c->arg[3]);
  if (!source->can_read || !target->can_write) return -EBADF;
  if (!is_from_pipe && !is_to_pipe) return -EINVAL;
  bool may_block = !(flags & SPLICE_F_NONBLOCK);
  if (!is_to_pipe) return copy_from_pipe(&from, &to, wanted, may_block);
  if (peer_is_behind(source)) return copy_from_peer(&from, target, wanted, may_block);
  if (source->kind != &regular_kind) bail(WHY_CALL, "the run splices from a special file");
  check_range(&from, wanted);
  return copy_to_pipe(&from, target, wanted, may_block);
}
