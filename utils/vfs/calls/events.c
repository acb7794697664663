// Making and configuring pipes, eventfd, timerfd, signalfd and epoll instances.

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "base/countdown.h"
#include "calls/calls.h"
#include "files/epoll.h"
#include "files/event.h"
#include "files/pipe.h"
#include "files/signal_queue.h"
#include "files/timer.h"
#include "tree/mount.h"

enum { COMMON_FLAGS = O_CLOEXEC | O_NONBLOCK };

static long make_pipe(long result, int flags) {
  if (flags & (O_DIRECT | O_EXCL)) bail(WHY_CALL, "the run makes a packet or notification pipe");
  if (flags & ~COMMON_FLAGS) return -EINVAL;
  struct inode *inode = mount_new_hidden_inode(MOUNT_PIPES);
  inode->label = "pipe";
  int fds[2] = {descriptor_next_free(0)};
  fds[1] = descriptor_next_free(fds[0] + 1);
  user_write(result, fds, sizeof fds);
  int status = flags & O_NONBLOCK;
  descriptor_install(fds[0], pipe_open_end(inode, O_RDONLY | status), flags & O_CLOEXEC);
  descriptor_install(fds[1], pipe_open_end(inode, O_WRONLY | status), flags & O_CLOEXEC);
  return 0;
}

long sys_pipe(const struct call *c) { return make_pipe(c->arg[0], 0); }
long sys_pipe2(const struct call *c) { return make_pipe(c->arg[0], c->arg[1]); }

static long make_eventfd(unsigned count, int flags) {
  if (flags & ~(COMMON_FLAGS | EFD_SEMAPHORE)) return -EINVAL;
  int fd = descriptor_next_free(0);
  struct file *file = event_new_file(&event_kind, "anon_inode:[eventfd]", flags);
  file->inode->event.count = count;
  file->inode->event.is_semaphore = flags & EFD_SEMAPHORE;
  return descriptor_install(fd, file, flags & O_CLOEXEC);
}

long sys_eventfd(const struct call *c) { return make_eventfd(c->arg[0], 0); }
long sys_eventfd2(const struct call *c) { return make_eventfd(c->arg[0], c->arg[1]); }

static struct inode *event_inode_at(long fd, const struct file_kind *kind) {
  const struct file *file = file_at(fd);
  struct inode *inode = file_inode(file);
  if (file->kind != kind) fail(EINVAL);
  return inode;
}

long sys_timerfd_create(const struct call *c) {
  int clock = c->arg[0], flags = c->arg[1];
  if (flags & ~COMMON_FLAGS) return -EINVAL;
  if (clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM)
    bail(WHY_CALL, "a timerfd would wake the machine");
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
    return -EINVAL;
  int fd = descriptor_next_free(0);
  struct file *file = event_new_file(&timer_kind, "anon_inode:[timerfd]", flags);
  timer_initialize(file->inode, clock);
  return descriptor_install(fd, file, flags & O_CLOEXEC);
}

long sys_timerfd_settime(const struct call *c) {
  int flags = c->arg[1];
  struct itimerspec setting;
  user_read(&setting, c->arg[2], sizeof setting);
  if (flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)) return -EINVAL;
  if (!countdown_setting_is_valid(&setting)) return -EINVAL;
  struct inode *inode = event_inode_at(c->arg[0], &timer_kind);
  struct itimerspec before = c->arg[3] ? timer_setting(inode) : (struct itimerspec){0};
  timer_set(inode, &setting, flags & TFD_TIMER_ABSTIME);
  if (c->arg[3]) user_write(c->arg[3], &before, sizeof before);
  return 0;
}

long sys_timerfd_gettime(const struct call *c) {
  struct itimerspec setting = timer_setting(event_inode_at(c->arg[0], &timer_kind));
  user_write(c->arg[1], &setting, sizeof setting);
  return 0;
}

long sys_signalfd4(const struct call *c) {
  int fd = c->arg[0], flags = c->arg[3];
  uint64_t mask;
  if (c->arg[2] != sizeof mask) return -EINVAL;
  user_read(&mask, c->arg[1], sizeof mask);
  if (flags & ~COMMON_FLAGS) return -EINVAL;
  if (fd == -1) {
    fd = descriptor_next_free(0);
    descriptor_install(fd, event_new_file(&signal_queue_kind, "anon_inode:[signalfd]", flags),
                       flags & O_CLOEXEC);
  }
  signal_queue_set_mask(event_inode_at(fd, &signal_queue_kind), mask);
  return fd;
}

static long make_epoll(int flags) {
  if (flags & ~EPOLL_CLOEXEC) return -EINVAL;
  int fd = descriptor_next_free(0);
  struct file *file = event_new_file(&epoll_kind, "anon_inode:[eventpoll]", 0);
  epoll_initialize(file->inode);
  return descriptor_install(fd, file, flags);
}

long sys_epoll_create(const struct call *c) { return (int)c->arg[0] > 0 ? make_epoll(0) : -EINVAL; }
long sys_epoll_create1(const struct call *c) { return make_epoll(c->arg[0]); }

long sys_epoll_ctl(const struct call *c) {
  int operation = c->arg[1];
  struct epoll_event event = {0};
  if (operation != EPOLL_CTL_DEL) user_read(&event, c->arg[3], sizeof event);
  struct file *instance = file_at(c->arg[0]), *target = file_at(c->arg[2]);
  file_inode(instance);
  if (!target->kind->poll) return -EPERM;
  if (instance == target || instance->kind != &epoll_kind) return -EINVAL;
  return epoll_control(instance, operation, c->arg[2], target, event);
}
