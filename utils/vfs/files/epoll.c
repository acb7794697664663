#include "files/epoll.h"

#include "files/signal_queue.h"
#include "files/timer.h"
#include "files/wait.h"
#include "net/peer.h"

#define ALWAYS_WATCHED (EPOLLERR | EPOLLHUP)
#define BEHAVIOUR_BITS (EPOLLET | EPOLLONESHOT | EPOLLWAKEUP | EPOLLEXCLUSIVE)

struct watch {
  struct watch *next_of_inode, *next_of_instance, *next_woken;
  struct inode *instance;
  struct file *file;
  int fd;
  bool is_woken;
  struct epoll_event event;
};

struct epoll {
  struct watch *watches;
  struct watch *woken, **woken_end;
};

void epoll_initialize(struct inode *inode) {
  inode->epoll = run_new(sizeof *inode->epoll);
  inode->epoll->woken_end = &inode->epoll->woken;
}

static unsigned ready_events(const struct watch *watch) {
  return watch->file->kind->poll(watch->file) & watch->event.events;
}

static void enqueue(struct watch *watch) {
  if (watch->is_woken) return;
  struct epoll *epoll = watch->instance->epoll;
  watch->is_woken = true;
  watch->next_woken = NULL;
  *epoll->woken_end = watch;
  epoll->woken_end = &watch->next_woken;
}

static void dequeue(struct watch *watch) {
  if (!watch->is_woken) return;
  struct epoll *epoll = watch->instance->epoll;
  struct watch **link = &epoll->woken;
  while (*link != watch) link = &(*link)->next_woken;
  *link = watch->next_woken;
  if (!*link) epoll->woken_end = link;
  watch->is_woken = false;
}

// NOLINTNEXTLINE(misc-no-recursion): instances nest one level deep.
void epoll_wake(struct inode *inode, unsigned events) {
  for (struct watch *watch = inode->watches; watch; watch = watch->next_of_inode) {
    if (!(watch->event.events & events & ~BEHAVIOUR_BITS)) continue;
    // The ends of a pipe share an inode, but each sleeps on its own queue.
    const struct file *file = watch->file;
    if (events != EPOLL_WAKE_ALL && !(events & EPOLLIN ? file->can_read : file->can_write))
      continue;
    enqueue(watch);
    epoll_wake(watch->instance, EPOLLIN);
  }
}

static void enqueue_if_ready(struct watch *watch) {
  if (watch->is_woken || !ready_events(watch)) return;
  enqueue(watch);
  epoll_wake(watch->instance, EPOLLIN);
}

static void remove_watch(struct watch *watch) {
  dequeue(watch);
  struct watch **link = &watch->instance->epoll->watches;
  while (*link != watch) link = &(*link)->next_of_instance;
  *link = watch->next_of_instance;
  inode_touch(watch->file->inode);
  link = &watch->file->inode->watches;
  while (*link != watch) link = &(*link)->next_of_inode;
  *link = watch->next_of_inode;
  run_free(watch, sizeof *watch);
}

void epoll_forget_file(struct file *file) {
  for (struct watch *watch = file->inode->watches, *next; watch; watch = next) {
    next = watch->next_of_inode;
    if (watch->file == file) remove_watch(watch);
  }
}

static void check_nesting(const struct inode *instance, const struct inode *inner) {
  bool is_deep = instance->watches;
  for (const struct watch *watch = inner->epoll->watches; watch; watch = watch->next_of_instance)
    is_deep |= watch->file->kind == &epoll_kind;
  if (is_deep) bail(WHY_CALL, "epoll instances nest more than one level deep");
}

static struct watch *add_watch(struct inode *instance, int fd, struct file *target) {
  struct inode *inode = target->inode;
  if (target->kind == &epoll_kind) check_nesting(instance, inode);
  struct watch *watch = run_allocate(sizeof *watch);
  *watch = (struct watch){.next_of_inode = inode->watches,
                          .next_of_instance = instance->epoll->watches,
                          .instance = instance,
                          .file = target,
                          .fd = fd};
  inode_touch(inode);
  return inode->watches = instance->epoll->watches = watch;
}

long epoll_control(struct file *instance, int operation, int fd, struct file *target,
                   struct epoll_event event) {
  struct watch *watch = file_inode(target)->watches;
  while (watch && !(watch->instance == instance->inode && watch->file == target && watch->fd == fd))
    watch = watch->next_of_inode;
  if (operation < EPOLL_CTL_ADD || operation > EPOLL_CTL_MOD) return -EINVAL;
  if (operation == EPOLL_CTL_ADD ? watch != NULL : !watch) return watch ? -EEXIST : -ENOENT;
  if (operation == EPOLL_CTL_DEL) {
    remove_watch(watch);
    return 0;
  }
  if (event.events & EPOLLEXCLUSIVE) bail_unless_isolated(WHY_CALL, "the run uses EPOLLEXCLUSIVE");
  if (event.events & EPOLLET && target->real_fd >= 0)
    bail(WHY_CALL, "a kernel file is edge-triggered");
  if (!watch) watch = add_watch(instance->inode, fd, target);
  watch->event = event;
  watch->event.events |= ALWAYS_WATCHED;
  enqueue_if_ready(watch);
  return 0;
}

// Time passes and signals arrive with no call of the VFS. These files wake their watchers when they
// are asked and find that it has happened.
// NOLINTNEXTLINE(misc-no-recursion): instances nest one level deep.
static void ask_notifiers(struct epoll *epoll) {
  for (struct watch *watch = epoll->watches; watch; watch = watch->next_of_instance) {
    const struct file_kind *kind = watch->file->kind;
    if (!(watch->event.events & EPOLLIN)) continue;
    if (kind == &timer_kind || kind == &signal_queue_kind) kind->poll(watch->file);
    if (kind == &epoll_kind) ask_notifiers(watch->file->inode->epoll);
  }
}

long epoll_collect(struct file *instance, long events, int capacity) {
  struct epoll *epoll = instance->inode->epoll;
  ask_notifiers(epoll);
  size_t candidates = 0;
  for (const struct watch *watch = epoll->woken; watch; watch = watch->next_woken) candidates++;
  long count = 0;
  for (; candidates && count < capacity; candidates--) {
    struct watch *watch = epoll->woken;
    struct epoll_event report = {wait_note_events(ready_events(watch)), watch->event.data};
    if (report.events && host_copy((struct epoll_event *)events + count, &report, sizeof report))
      return io_faulted(count);
    dequeue(watch);
    if (!report.events) continue;
    count++;
    if (watch->event.events & EPOLLONESHOT)
      watch->event.events &= BEHAVIOUR_BITS;
    else if (!(watch->event.events & EPOLLET))
      enqueue(watch);
  }
  return count;
}

static unsigned epoll_poll(struct file *file) {
  struct epoll *epoll = file->inode->epoll;
  ask_notifiers(epoll);
  while (epoll->woken && !ready_events(epoll->woken)) dequeue(epoll->woken);
  return epoll->woken ? EPOLLIN | EPOLLRDNORM : 0;
}

static void epoll_release(struct file *file) {
  struct epoll *epoll = file->inode->epoll;
  while (epoll->watches) remove_watch(epoll->watches);
}

const struct file_kind epoll_kind = {.poll = epoll_poll, .release = epoll_release};
