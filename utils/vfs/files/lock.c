#include "files/lock.h"

#include "files/wait.h"

#include <sys/file.h>
#include <unistd.h>

#include "tree/access.h"

struct lock {
  struct lock *next;
  const struct file *owner;  // NULL for the process.
  off_t first, last;
  bool is_exclusive;
  bool is_flock;  // These never meet the locks of fcntl.
};

static bool overlap(const struct lock *a, const struct lock *b) {
  return a->is_flock == b->is_flock && a->first <= b->last && b->first <= a->last;
}

static const struct lock *find_conflict(const struct inode *inode, const struct lock *wanted) {
  for (const struct lock *lock = inode->locks; lock; lock = lock->next)
    if (lock->owner != wanted->owner && overlap(lock, wanted) &&
        (lock->is_exclusive || wanted->is_exclusive))
      return lock;
  return NULL;
}

static struct lock *insert(struct lock **link, const struct lock *model) {
  struct lock *lock = run_allocate(sizeof *lock);
  *lock = *model;
  lock->next = *link;
  return *link = lock;
}

static void unlink_lock(struct lock **link) {
  struct lock *lock = *link;
  *link = lock->next;
  run_free(lock, sizeof *lock);
}

// Takes `range` out of its owner's locks.
static void carve(struct inode *inode, const struct lock *range) {
  inode_touch(inode);
  for (struct lock **link = &inode->locks; *link;) {
    struct lock *lock = *link;
    if (lock->owner != range->owner || !overlap(lock, range)) {
      link = &lock->next;
      continue;
    }
    if (lock->last > range->last) insert(&lock->next, lock)->first = range->last + 1;
    if (lock->first < range->first)
      lock->last = range->first - 1;
    else
      unlink_lock(link);
  }
}

// Joins `wanted` with its owner's neighbouring locks of the same type, as F_GETLK would show.
static void grant(struct inode *inode, struct lock *wanted) {
  carve(inode, wanted);
  for (const struct lock *lock = inode->locks; lock; lock = lock->next) {
    if (lock->owner != wanted->owner || lock->is_exclusive != wanted->is_exclusive) continue;
    if (lock->last == wanted->first - 1) wanted->first = lock->first;
    if (lock->first - 1 == wanted->last) wanted->last = lock->last;
  }
  carve(inode, wanted);
  insert(&inode->locks, wanted);
}

void lock_release(struct inode *inode, const struct file *owner) {
  carve(inode, &(struct lock){.owner = owner, .last = INT64_MAX});
  carve(inode, &(struct lock){.owner = owner, .last = INT64_MAX, .is_flock = true});
}

long lock_whole_file(struct file *file, int operation) {
  int type = operation & ~LOCK_NB;
  if (type != LOCK_UN && !file->can_read && !file->can_write) return -EBADF;
  require_run();
  struct inode *inode = file_inode(file);
  struct lock wanted = {
      .owner = file, .last = INT64_MAX, .is_exclusive = type == LOCK_EX, .is_flock = true};
  // The old lock goes even if the new one is refused.
  carve(inode, &wanted);
  if (type == LOCK_UN) return 0;
  if (find_conflict(inode, &wanted)) {
    return operation & LOCK_NB ? -EWOULDBLOCK : wait_on(file, WAIT_FOREVER);
  }
  insert(&inode->locks, &wanted);
  return 0;
}

static struct lock range_of(const struct file *file, const struct flock *request) {
  if (request->l_whence < SEEK_SET || request->l_whence > SEEK_END) fail(EINVAL);
  off_t origins[] = {[SEEK_CUR] = file->offset, [SEEK_END] = file_inode(file)->st.st_size};
  struct lock range = {.last = INT64_MAX, .is_exclusive = request->l_type == F_WRLCK};
  if (__builtin_add_overflow(origins[request->l_whence], request->l_start, &range.first))
    fail(EOVERFLOW);
  if (range.first < 0) fail(EINVAL);
  if (request->l_len > 0 && __builtin_add_overflow(range.first, request->l_len - 1, &range.last))
    fail(EOVERFLOW);
  if (request->l_len < 0) {
    range.last = range.first - 1;
    range.first += request->l_len;
  }
  if (range.first < 0 || request->l_type < F_RDLCK || request->l_type > F_UNLCK) fail(EINVAL);
  return range;
}

static void describe_conflict(struct flock *answer, const struct inode *inode,
                              const struct lock *wanted) {
  const struct lock *lock = find_conflict(inode, wanted);
  answer->l_type = F_UNLCK;
  if (!lock) return;
  if (find_conflict(&(struct inode){.locks = lock->next}, wanted))
    bail(WHY_CALL, "F_GETLK could name one of several locks");
  answer->l_type = lock->is_exclusive ? F_WRLCK : F_RDLCK;
  answer->l_whence = SEEK_SET;
  answer->l_start = lock->first;
  answer->l_len = lock->last == INT64_MAX ? 0 : lock->last - lock->first + 1;
  answer->l_pid = lock->owner ? -1 : identity.process;
}

long lock_range(struct file *file, int command, long description) {
  require_run();
  struct flock request;
  user_read(&request, description, sizeof request);
  bool is_query = command == F_GETLK || command == F_OFD_GETLK;
  if (command == F_GETLK && request.l_type != F_RDLCK && request.l_type != F_WRLCK) return -EINVAL;
  if (is_query && request.l_type == F_UNLCK)
    bail(WHY_CALL, "kernels differ on F_OFD_GETLK with F_UNLCK");
  struct lock wanted = range_of(file, &request);
  if (!is_query && request.l_type != F_UNLCK &&
      !(wanted.is_exclusive ? file->can_write : file->can_read))
    return -EBADF;
  if (command >= F_OFD_GETLK) wanted.owner = file;
  if (wanted.owner && request.l_pid) return -EINVAL;
  if (is_query) {
    describe_conflict(&request, file->inode, &wanted);
    user_write(description, &request, sizeof request);
  } else if (request.l_type == F_UNLCK) {
    carve(file->inode, &wanted);
  } else if (find_conflict(file->inode, &wanted)) {
    return command == F_SETLKW || command == F_OFD_SETLKW ? wait_on(file, WAIT_FOREVER) : -EAGAIN;
  } else {
    grant(file->inode, &wanted);
  }
  return 0;
}
