// inotify, for a server that watches its configuration. No event ever arrives, which is only good
// enough where a bail would lose the input.

#include <sys/inotify.h>

#include "calls/calls.h"
#include "files/event.h"
#include "files/wait.h"
#include "net/peer.h"
#include "tree/path.h"

static long inotify_read(struct file *file, struct io *io) {
  (void)io;
  return file_would_block(file);
}

static unsigned inotify_poll(struct file *file) {
  (void)file;
  return 0;
}

static long inotify_unread_bytes(struct file *file) { return inotify_poll(file); }

static const struct file_kind inotify_kind = {
    .read = inotify_read, .poll = inotify_poll, .unread_bytes = inotify_unread_bytes};

static long make_instance(int flags) {
  bail_unless_isolated(WHY_CALL, "the run watches files with inotify");
  if (flags & ~(IN_CLOEXEC | IN_NONBLOCK)) return -EINVAL;
  int fd = descriptor_next_free(0);
  return descriptor_install(fd, event_new_file(&inotify_kind, "anon_inode:inotify", flags),
                            flags & IN_CLOEXEC);
}

long sys_inotify_init(const struct call *c) {
  (void)c;
  return make_instance(0);
}

long sys_inotify_init1(const struct call *c) { return make_instance(c->arg[0]); }

// Its count is the number of the latest watch.
static struct inode *instance_at(long fd) {
  const struct file *file = file_at(fd);
  struct inode *inode = file_inode(file);
  if (file->kind != &inotify_kind) fail(EINVAL);
  return inode;
}

long sys_inotify_add_watch(const struct call *c) {
  struct inode *instance = instance_at(c->arg[0]);
  path_inode(AT_FDCWD, c->arg[1], c->arg[2] & IN_DONT_FOLLOW ? 0 : PATH_FOLLOW);
  inode_touch(instance);
  return (long)++instance->event.count;
}

long sys_inotify_rm_watch(const struct call *c) {
  return (uint64_t)(int)c->arg[1] - 1 < instance_at(c->arg[0])->event.count ? 0 : -EINVAL;
}
