#include "files/pipe.h"

#include <poll.h>
#include <signal.h>

#include "base/bytes.h"
#include "files/epoll.h"
#include "files/queue.h"
#include "files/wait.h"
#include "tree/disk.h"

enum { USUAL_SLOTS = 16, LARGEST_PIPE_BYTES = 1 << 20 };

struct pipe {
  struct queue queue;  // A packet for each slot in use.
  size_t slots;
  unsigned readers, writers;
  off_t readers_ever, writers_ever;
  bool is_saved;
};

static struct pipe *pipe_to_change(const struct inode *inode) {
  JOURNAL_TOUCH(inode->pipe);
  return inode->pipe;
}

struct file *pipe_open_end(struct inode *inode, int flags) {
  if (!inode->pipe) {
    inode_touch(inode);
    inode->pipe = kept_allocate(sizeof *inode->pipe);
    *inode->pipe = (struct pipe){.slots = USUAL_SLOTS, .is_saved = is_past_checkpoint};
  }
  struct pipe *pipe = pipe_to_change(inode);
  struct file *file = file_new(&pipe_kind, inode, flags);
  pipe->readers += file->can_read;
  pipe->writers += file->can_write;
  pipe->readers_ever += file->can_read;
  pipe->writers_ever += file->can_write;
  return file;
}

// An end that waits for its partner already counts as open. It goes on once a partner has come,
// even one that has gone again.
static struct file *await_partner(struct file *waiting) {
  const struct pipe *pipe = waiting->inode->pipe;
  size_t partners_ever = waiting->can_read ? pipe->writers_ever : pipe->readers_ever;
  if (wait_is_repeat() && partners_ever != thread_wait->done)
    return pipe_open_end(waiting->inode, waiting->flags);
  thread_wait->done = partners_ever;
  leave_with(wait_on(waiting, WAIT_FOREVER));
}

struct file *pipe_open_by_name(struct inode *inode, int flags) {
  if (thread_wait->held) return await_partner(thread_wait->held);
  if (inode->disk) bail(WHY_OUTSIDE, "the run opens the FIFO %s", inode->disk->path);
  int mode = flags & O_ACCMODE;
  if (mode == O_ACCMODE) fail(EINVAL);
  const struct pipe *pipe = inode->pipe;
  bool is_alone = !inode->label && mode != O_RDWR &&
                  !(pipe && (mode == O_RDONLY ? pipe->writers : pipe->readers));
  if (is_alone && !(flags & O_NONBLOCK)) return await_partner(pipe_open_end(inode, flags));
  if (is_alone && mode == O_WRONLY) fail(ENXIO);
  struct file *file = pipe_open_end(inode, flags);
  // A pipe has no offset. This one hides POLLHUP until a writer has come and gone.
  if (is_alone) file->offset = inode->pipe->writers_ever + 1;
  return file;
}

static long pipe_read(struct file *file, struct io *io) {
  struct pipe *pipe = pipe_to_change(file->inode);
  if (!io->left) return 0;
  if (!pipe->queue.count) return pipe->writers ? file_would_block(file) : 0;
  bool was_full = pipe->queue.count >= pipe->slots;
  size_t done = queue_copy_out(&pipe->queue, io, NULL);
  queue_discard(&pipe->queue, done);
  if (was_full && pipe->queue.count < pipe->slots) epoll_wake(file->inode, POLLOUT | POLLWRNORM);
  return (long)done;
}

// The kernel adds the odd part of a write to the last page, if all of that part fits.
static size_t mergeable_bytes(const struct pipe *pipe, size_t bytes) {
  size_t odd = bytes % PAGE_BYTES;
  return pipe->queue.count && pipe->queue.last->end + odd <= pipe->queue.last->capacity ? odd : 0;
}

static void require_reader(const struct pipe *pipe) {
  if (pipe->readers) return;
  host_raise(SIGPIPE);
  fail(EPIPE);
}

void pipe_require_slot(struct file *file, bool may_block) {
  const struct pipe *pipe = file->inode->pipe;
  require_reader(pipe);
  if (pipe->queue.count >= pipe->slots) leave_with(may_block ? file_would_block(file) : -EAGAIN);
}

bool pipe_add_piece(struct file *file, const char *data, size_t bytes) {
  struct pipe *pipe = pipe_to_change(file->inode);
  if (pipe->queue.count >= pipe->slots) return false;
  struct io io;
  io_start(&io, (long)data, bytes);
  queue_append(&pipe->queue, packet_fill(&io, bytes, bytes, 0));
  epoll_wake(file->inode, EPOLL_WAKE_ALL & ~POLLOUT);
  return true;
}

static size_t merge_into_last_page(struct pipe *pipe, struct io *io) {
  struct queue *queue = &pipe->queue;
  size_t bytes = mergeable_bytes(pipe, io->left);
  if (!bytes) return 0;
  size_t got = io_get(io, queue->last->data + queue->last->end, bytes);
  if (got < bytes) io_abandon(got);
  queue->last->end += bytes;
  queue->bytes += bytes;
  return bytes;
}

static long pipe_write(struct file *file, struct io *io) {
  struct pipe *pipe = pipe_to_change(file->inode);
  if (!io->left) return 0;
  size_t earlier = wait_skip_done(io), done = earlier;
  if (earlier && !pipe->readers) {
    host_raise(SIGPIPE);
    return (long)earlier;
  }
  require_reader(pipe);
  if (!wait_is_repeat()) done = merge_into_last_page(pipe, io);
  while (io->left && pipe->queue.count < pipe->slots) {
    size_t step = min_size(io->left, PAGE_BYTES);
    queue_append(&pipe->queue, packet_fill(io, step, PAGE_BYTES, done));
    done += step;
  }
  if (done > earlier || !wait_is_repeat()) epoll_wake(file->inode, POLLIN | POLLRDNORM);
  return io->left ? wait_keep_done(done, file_would_block(file)) : (long)done;
}

static unsigned pipe_poll(struct file *file) {
  const struct pipe *pipe = file->inode->pipe;
  unsigned events = 0;
  if (file->can_read && pipe->queue.count) events |= POLLIN | POLLRDNORM;
  if (file->can_read && !pipe->writers && pipe->writers_ever >= file->offset) events |= POLLHUP;
  if (file->can_write && pipe->queue.count < pipe->slots) events |= POLLOUT | POLLWRNORM;
  if (file->can_write && !pipe->readers) events |= POLLERR;
  return events;
}

static long pipe_unread_bytes(struct file *file) { return (long)file->inode->pipe->queue.bytes; }

static void pipe_release(struct file *file) {
  struct pipe *pipe = pipe_to_change(file->inode);
  pipe->readers -= file->can_read;
  pipe->writers -= file->can_write;
  if (!pipe->readers != !pipe->writers) epoll_wake(file->inode, EPOLL_WAKE_ALL);
  if (pipe->readers || pipe->writers) return;
  queue_discard(&pipe->queue, pipe->queue.bytes);
  run_free(pipe, sizeof *pipe);
  inode_touch(file->inode);
  file->inode->pipe = NULL;
}

bool pipe_has_writers(const struct file *file) { return file->inode->pipe->writers; }

long pipe_capacity(const struct file *file) {
  return (long)(file->inode->pipe->slots * PAGE_BYTES);
}

long pipe_set_capacity(struct file *file, unsigned bytes) {
  if (bytes > LARGEST_PIPE_BYTES) bail(WHY_CALL, "the size of a pipe depends on fs.pipe-max-size");
  struct pipe *pipe = pipe_to_change(file->inode);
  size_t slots = 1;
  while (slots * PAGE_BYTES < bytes) slots *= 2;
  if (slots < pipe->queue.count) return -EBUSY;
  pipe->slots = slots;
  epoll_wake(file->inode, EPOLL_WAKE_ALL & ~POLLIN);
  return pipe_capacity(file);
}

const struct file_kind pipe_kind = {
    .read = pipe_read,
    .write = pipe_write,
    .poll = pipe_poll,
    .unread_bytes = pipe_unread_bytes,
    .release = pipe_release,
};
