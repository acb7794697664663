#include "files/lock.h"

#include <sys/file.h>
#include <unistd.h>

#include "files/wait.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/entry.h"

struct lock {
  struct lock *next;
  const struct file *owner;  // NULL for the process.
  off_t first, last;
  bool is_exclusive;
  bool is_flock;  // These never meet the locks of fcntl.
};

struct early_grant {
  struct early_grant *next;
  const struct inode *inode;
  struct lock lock;
};

// Stands for the stock server's process as an owner.
static const struct file server;
// Stands for closed files that were mapped. The kernel keeps them, and their locks, until munmap.
static const struct file mappings;
static struct early_grant *early_grants;

static bool overlap(const struct lock *a, const struct lock *b) {
  return a->is_flock == b->is_flock && a->first <= b->last && b->first <= a->last;
}

static const struct lock *find_conflict(const struct inode *inode, const struct lock *wanted) {
  for (const struct lock *lock = inode->locks; lock; lock = lock->next) {
    if (lock->owner == wanted->owner || !overlap(lock, wanted)) continue;
    if (!lock->is_exclusive && !wanted->is_exclusive) continue;
    if (lock->owner == &mappings) bail(WHY_MAPPING, "a mapping may keep a closed file's lock");
    return lock;
  }
  return NULL;
}

static struct flock request_for(const struct lock *lock) {
  return (struct flock){.l_type = lock->is_exclusive ? F_WRLCK : F_RDLCK,
                        .l_whence = SEEK_SET,
                        .l_start = lock->first,
                        .l_len = lock->last == INT64_MAX ? 0 : lock->last - lock->first + 1};
}

// The kernel has no question for flock, so this takes the lock for an instant.
static bool ask_kernel(int fd, const struct lock *wanted, struct flock *holder) {
  long result;
  *holder = request_for(wanted);
  if (wanted->is_flock) {
    result = kernel(SYS_flock, fd, (wanted->is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB);
    if (!result) kernel(SYS_flock, fd, LOCK_UN);
  } else {
    result = kernel(SYS_fcntl, fd, F_OFD_GETLK, holder);
  }
  if (result && result != -EWOULDBLOCK)
    bail(WHY_FILE, "cannot ask about locks (errno %ld)", -result);
  return wanted->is_flock ? result != 0 : holder->l_type != F_UNLCK;
}

// Start-up has created the file where the disk had none, and a fresh process would now find one.
static bool has_twin_on_disk(const struct inode *inode) {
  return inode->name && inode->name->is_disowned && !inode->name->on_disk;
}

static bool is_locked_on_disk(const struct inode *inode, const struct lock *wanted,
                              struct flock *holder) {
  if (inode->disk && !inode->disk->is_retired)
    return ask_kernel(disk_descriptor(inode->disk), wanted, holder);
  char path[PATH_MAX];
  const struct entry *name = inode->disk ? inode->disk->name : inode->name;
  disk_child_path(path, name->folder->disk, name->name, name->length);
  static long fd = -1;  // Closed late, since asking may bail.
  if (fd >= 0) kernel(SYS_close, fd);
  fd = kernel(SYS_open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (fd >= 0) fd = disk_make_private(fd);
  return fd >= 0 && ask_kernel((int)fd, wanted, holder);
}

// Whether another process holds a lock that stands in the way, which `holder` then describes.
static bool is_held_outside(const struct inode *inode, const struct lock *wanted,
                            struct flock *holder) {
  if ((!inode->disk && !has_twin_on_disk(inode)) || vfs_phase == VFS_SET_UP) return false;
  bool may_be_inherited = false;
  for (const struct lock *lock = inode->server_locks; lock; lock = lock->next) {
    if (!lock->owner || !overlap(lock, wanted)) continue;
    // The server shares this one with the process, and it keeps everybody else out.
    if (lock->is_exclusive && lock->first <= wanted->first && lock->last >= wanted->last)
      return false;
    may_be_inherited |= lock->is_exclusive || wanted->is_exclusive;
  }
  if (!is_locked_on_disk(inode, wanted, holder)) return false;
  // Each run has to ask anew, because the other process may let go at any time.
  if (may_be_inherited || !is_past_checkpoint)
    bail(WHY_OUTSIDE, "another process may hold a lock that start-up takes");
  return true;
}

static void remember_early_grant(const struct inode *inode, const struct lock *lock) {
  for (const struct early_grant *old = early_grants; old; old = old->next)
    if (old->inode == inode && old->lock.is_flock == lock->is_flock &&
        old->lock.first == lock->first && old->lock.last == lock->last &&
        old->lock.is_exclusive == lock->is_exclusive)
      return;
  struct early_grant *grant = kept_allocate(sizeof *grant);
  *grant = (struct early_grant){early_grants, inode, *lock};
  early_grants = grant;
}

static bool is_refused_outside(const struct inode *inode, const struct lock *wanted,
                               struct flock *holder) {
  if (is_held_outside(inode, wanted, holder)) return true;
  if (inode->name && vfs_phase == VFS_START_UP) remember_early_grant(inode, wanted);
  return false;
}

static long find_contested(const struct call *unused) {
  (void)unused;
  struct flock holder;
  for (const struct early_grant *grant = early_grants; grant; grant = grant->next)
    if (is_held_outside(grant->inode, &grant->lock, &holder)) return true;
  return false;
}

bool lock_is_contested(void) { return early_grants && outcome_of(find_contested, NULL); }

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

static const struct lock *any_lock_of(const struct inode *inode, const struct file *owner) {
  const struct lock *lock = inode->locks;
  while (lock && lock->owner != owner) lock = lock->next;
  return lock;
}

static void leave_to_mappings(struct inode *inode, const struct file *owner) {
  for (const struct lock *lock; (lock = any_lock_of(inode, owner));) {
    struct lock kept = *lock;
    carve(inode, &kept);
    kept.owner = &mappings;
    grant(inode, &kept);
  }
}

void lock_release(struct inode *inode, const struct file *owner) {
  if (owner && owner->was_mapped) leave_to_mappings(inode, owner);
  carve(inode, &(struct lock){.owner = owner, .last = INT64_MAX});
  carve(inode, &(struct lock){.owner = owner, .last = INT64_MAX, .is_flock = true});
}

void lock_pass_fork(struct inode *inode) {
  if (inode->server_locks) return;
  struct lock *copies = NULL;
  for (struct lock *lock = inode->locks; lock; lock = lock->next) {
    insert(&copies, lock);
    if (!lock->owner) lock->owner = &server;
  }
  inode->server_locks = copies;
}

long lock_whole_file(struct file *file, int operation) {
  int type = operation & ~LOCK_NB;
  if (type != LOCK_UN && !file->can_read && !file->can_write) return -EBADF;
  struct inode *inode = file_inode(file);
  struct lock wanted = {
      .owner = file, .last = INT64_MAX, .is_exclusive = type == LOCK_EX, .is_flock = true};
  struct flock holder;
  bool is_free_outside = type == LOCK_UN || find_conflict(inode, &wanted) ||
                         !is_refused_outside(inode, &wanted, &holder);
  if (!is_free_outside && !(operation & LOCK_NB))
    bail(WHY_OUTSIDE, "flock waits for another process");
  // The old lock goes even if the new one is refused.
  carve(inode, &wanted);
  if (type == LOCK_UN) return 0;
  if (!is_free_outside) return -EWOULDBLOCK;
  if (find_conflict(inode, &wanted)) {
    return operation & LOCK_NB ? -EWOULDBLOCK : wait_on(file, WAIT_FOREVER);
  }
  insert(&inode->locks, &wanted);
  return 0;
}

static struct lock range_of(const struct file *file, const struct flock *request) {
  if (request->l_whence < SEEK_SET || request->l_whence > SEEK_END) fail(EINVAL);
  if (request->l_whence == SEEK_END) inode_observe(file->inode);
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
  struct flock holder;
  bool is_outside = is_refused_outside(inode, wanted, &holder);
  answer->l_type = F_UNLCK;
  if (!lock && !is_outside) return;
  if (lock && lock->owner == &server) {
    if (!is_outside) bail(WHY_PROCESS, "F_GETLK would name the fork server");
  } else if (lock) {
    if (is_outside || find_conflict(&(struct inode){.locks = lock->next}, wanted))
      bail(WHY_CALL, "F_GETLK could name one of several locks");
    holder = request_for(lock);
    holder.l_pid = lock->owner ? -1 : identity.process;
  }
  answer->l_type = holder.l_type;
  answer->l_whence = SEEK_SET;
  answer->l_start = holder.l_start;
  answer->l_len = holder.l_len;
  answer->l_pid = holder.l_pid;
}

long lock_range(struct file *file, int command, long description) {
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
  } else if (is_refused_outside(file->inode, &wanted, &request)) {
    if (command == F_SETLKW || command == F_OFD_SETLKW)
      bail(WHY_OUTSIDE, "a record lock waits for another process");
    return -EAGAIN;
  } else {
    grant(file->inode, &wanted);
  }
  return 0;
}
