// Closing, duplicating and controlling descriptors.

#include <linux/close_range.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "files/device.h"
#include "files/lock.h"
#include "files/pipe.h"

#include "files/regular.h"
#include "net/socket.h"
#include "tree/access.h"
#include "tree/mount.h"

enum {
  SETTABLE_FLAGS = O_APPEND | O_NONBLOCK | O_NOATIME | O_ASYNC,
  KNOWN_SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_FUTURE_WRITE,
};

long sys_close(const struct call *c) {
  if (!descriptor_find(c->arg[0])) return -EBADF;
  descriptor_close(c->arg[0]);
  return 0;
}

// The kernel releases the files afterwards, last first, and epoll reports hang-ups in that order.
static void close_between(long first, long last) {
  for (long fd = first; fd <= last; fd++) {
    const struct file *file = descriptor_find(fd);
    if (file && file->references > 1) descriptor_close((int)fd);
  }
  for (long fd = last; fd >= first; fd--)
    if (descriptor_find(fd)) descriptor_close((int)fd);
}

long sys_close_range(const struct call *c) {
  unsigned first = c->arg[0], last = c->arg[1], flags = c->arg[2];
  if (flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC) || first > last) return -EINVAL;
  long highest = (long)min_size(last + 1UL, descriptors.capacity) - 1;
  if (!(flags & CLOSE_RANGE_CLOEXEC)) close_between(first, highest);
  for (long fd = first; fd <= highest; fd++)
    if (descriptor_find(fd)) descriptor_set_close_on_exec((int)fd, true);
  return 0;
}

long sys_dup(const struct call *c) {
  struct file *file = file_or_path_at(c->arg[0]);
  return descriptor_install(descriptor_next_free(0), file, false);
}

static long duplicate_to(int from, int to, int flags) {
  if (flags & ~O_CLOEXEC || from == to) return -EINVAL;
  if ((unsigned)to >= descriptors.limit) return -EBADF;
  return descriptor_install(to, file_or_path_at(from), flags);
}

long sys_dup2(const struct call *c) {
  int from = c->arg[0], to = c->arg[1];
  if (from == to) return descriptor_find(from) ? to : -EBADF;
  return duplicate_to(from, to, 0);
}

long sys_dup3(const struct call *c) { return duplicate_to(c->arg[0], c->arg[1], c->arg[2]); }

static long set_flags(struct file *file, int flags) {
  if (flags == file->flags) return 0;
  int changed = flags ^ file->flags;
  if (changed & O_DIRECT || (changed & O_ASYNC && file->kind != &socket_kind))
    bail(WHY_CALL, "the run sets O_ASYNC or O_DIRECT");
  if (flags & changed & O_NOATIME && !access_owns(file_inode(file))) return -EPERM;
  if (changed & O_ASYNC) socket_set_asynchronous(file->inode->socket, flags & O_ASYNC);
  file_touch(file);
  file->flags = (file->flags & ~SETTABLE_FLAGS) | (flags & SETTABLE_FLAGS);
  return 0;
}

static bool has_seals(const struct file *file) {
  return file->kind == &regular_kind && file->inode->mount->info.f_type == TMPFS_MAGIC;
}

static long add_seals(struct file *file, unsigned seals) {
  if (!file->can_write) return -EPERM;
  if (seals & ~KNOWN_SEALS) bail(WHY_CALL, "the run sets seals %x", seals);
  if (!has_seals(file)) return -EINVAL;
  struct content *content = &file->inode->content;
  if (content->seals & F_SEAL_SEAL) return -EPERM;
  if (seals & F_SEAL_WRITE && content->backing)
    bail(WHY_CALL, "the run seals a file that it has mapped");
  inode_touch(file->inode);
  content->seals |= (int)seals;
  return 0;
}

// The commands that O_PATH does not allow.
static long control_file(struct file *file, int command, long argument) {
  switch (command) {
    case F_SETFL: return set_flags(file, argument);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW: return lock_range(file, command, argument);
    default: break;
  }
  const struct inode *inode = file_inode(file);
  switch (command) {
    case F_GETPIPE_SZ: return file->kind == &pipe_kind ? pipe_capacity(file) : -EBADF;
    case F_SETPIPE_SZ: return file->kind == &pipe_kind ? pipe_set_capacity(file, argument) : -EBADF;
    case F_GET_SEALS: return has_seals(file) ? inode->content.seals : -EINVAL;
    case F_ADD_SEALS: return add_seals(file, argument);
    default: break;
  }
  if (file->kind == &socket_kind) return socket_fcntl(inode->socket, command, argument);
  bail(WHY_CALL, "fcntl command %d is not emulated", command);
}

long sys_fcntl(const struct call *c) {
  int fd = c->arg[0], command = c->arg[1];
  struct file *file = file_or_path_at(fd);
  switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
      if ((unsigned)c->arg[2] >= descriptors.limit) return -EINVAL;
      return descriptor_install(descriptor_next_free(c->arg[2]), file, command != F_DUPFD);
    case F_GETFD: return descriptors.slots[fd].closes_on_exec;
    case F_SETFD: descriptor_set_close_on_exec(fd, c->arg[2] & FD_CLOEXEC); return 0;
    case F_GETFL: return file->flags;
    default: return control_file(file_at(fd), command, c->arg[2]);
  }
}

long sys_flock(const struct call *c) {
  int type = (int)c->arg[1] & ~LOCK_NB;
  if (type != LOCK_SH && type != LOCK_EX && type != LOCK_UN)
    bail(WHY_CALL, "flock has operation %d", type);
  return lock_whole_file(file_at(c->arg[0]), c->arg[1]);
}

// The C library's headers have no struct termios2, which these requests' names need.
#define TERMIOS2_REQUEST(direction, number) _IOC(direction, 'T', number, 44)

static bool is_terminal_query(unsigned request) {
  return request == TCGETS || request == TERMIOS2_REQUEST(_IOC_READ, 0x2a) ||
         request == TIOCGWINSZ || request == TIOCGPGRP || request == TIOCGSID;
}

static bool is_terminal_request(unsigned request) {
  return is_terminal_query(request) || (request >= TCSETS && request <= TIOCSCTTY) ||
         (request >= TERMIOS2_REQUEST(_IOC_WRITE, 0x2b) &&
          request <= TERMIOS2_REQUEST(_IOC_WRITE, 0x2d)) ||
         request == TIOCSWINSZ || request == TIOCSPGRP || request == TIOCNOTTY ||
         request == TIOCGPTN;
}

long sys_ioctl(const struct call *c) {
  struct file *file = file_at(c->arg[0]);
  unsigned request = c->arg[1];
  if (request == FIOCLEX || request == FIONCLEX) {
    descriptor_set_close_on_exec(c->arg[0], request == FIOCLEX);
    return 0;
  }
  if (request == FIONBIO || request == FIOASYNC) {
    int flag = request == FIONBIO ? O_NONBLOCK : O_ASYNC;
    return set_flags(file, (file->flags & ~flag) | (user_read_int(c->arg[2]) ? flag : 0));
  }
  if (request == FIONREAD && file->kind->unread_bytes) {
    long bytes = file->kind->unread_bytes(file);
    if (bytes < 0) return bytes;
    user_write_int(c->arg[2], (int)bytes);
    return 0;
  }
  if (file->kind == &socket_kind && socket_knows_request(request))
    return socket_ioctl(file->inode->socket, request, c->arg[2]);
  if (file->real_fd >= 0 && is_terminal_query(request))
    return kernel(SYS_ioctl, file->real_fd, request, c->arg[2]);
  // An epoll instance has no read, and kernels differ on its answer.
  if (file->real_fd < 0 && file->kind->read &&
      (is_terminal_request(request) || request == FIONREAD))
    return device_is_random(file) ? -EINVAL : -ENOTTY;
  bail(WHY_CALL, "ioctl %x is not emulated", request);
}
