#include "files/event.h"

#include <poll.h>

#include "files/epoll.h"
#include "files/wait.h"
#include "tree/mount.h"

#define LARGEST_COUNT (UINT64_MAX - 1)

struct file *event_new_file(const struct file_kind *kind, const char *label, int flags) {
  struct inode *inode = mount_new_hidden_inode(MOUNT_ANONYMOUS);
  inode->label = label;
  return file_new(kind, inode, O_RDWR | (flags & O_NONBLOCK));
}

static long event_read(struct file *file, struct io *io) {
  struct inode *inode = file->inode;
  uint64_t taken = inode->event.is_semaphore ? 1 : inode->event.count;
  if (io->left < sizeof taken) return -EINVAL;
  if (!inode->event.count) return file_would_block(file);
  inode_touch(inode);
  inode->event.count -= taken;
  epoll_wake(inode, POLLOUT);
  return io_put(io, &taken, sizeof taken) == sizeof taken ? (long)sizeof taken : -EFAULT;
}

static long event_write(struct file *file, struct io *io) {
  struct inode *inode = file->inode;
  uint64_t added;
  if (io->more || io->left > sizeof added)
    bail(WHY_CALL, "kernels differ on long writes to an eventfd");
  if (io->left < sizeof added) return -EINVAL;
  if (io_get(io, &added, sizeof added) < sizeof added) return -EFAULT;
  if (added > LARGEST_COUNT) return -EINVAL;
  if (added > LARGEST_COUNT - inode->event.count) return file_would_block(file);
  inode_touch(inode);
  inode->event.count += added;
  epoll_wake(inode, POLLIN);
  return sizeof added;
}

static unsigned event_poll(struct file *file) {
  uint64_t count = file->inode->event.count;
  return (count ? POLLIN : 0) | (count < LARGEST_COUNT ? POLLOUT : 0);
}

const struct file_kind event_kind = {.read = event_read, .write = event_write, .poll = event_poll};
