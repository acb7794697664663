// Inodes: what a file is, apart from its names and from who has it open.
//
// An inode from the disk lives in the cache and is journalled when a run changes it. What must
// survive the rewind belongs in its disk node instead.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "core/memory.h"
#include "core/page_map.h"

// A regular file's bytes: the run's pages, over the first `base_bytes` of the original, over zeros.
struct content {
  struct page_map pages;
  off_t base_bytes;
  uint64_t pages_past_base;
  off_t reserved_bytes;     // By fallocate.
  struct backing *backing;  // Once the file is mapped, this holds all its bytes instead.
  int seals;
  bool is_mapped_from_disk;
  bool is_mapped_for_writing;
  bool is_spliced;           // The kernel would have lent its pages to a pipe or a socket.
  bool may_have_stray_page;  // Some kernels keep the page that a failed write has added.
};

struct inode {
  struct stat st;
  struct timespec birth;
  struct mount *mount;
  struct disk_node *disk;  // NULL unless it came from the disk.
  struct entry *name;      // The latest name that it was given, which may be gone.
  const char *label;       // What /proc/self/fd shows if it never had a name.
  struct watch *watches;   // Of epoll instances.
  struct lock *locks;
  const struct lock *server_locks;  // As they were at the stock fork.
  bool is_saved;
  bool has_new_permissions;  // So the disk's verdicts on access no longer apply.
  bool has_aliases;          // It has had several names at once.
  bool is_doubtful;          // Start-up wrote it, but a mutator may have done so since.
  bool is_unread;            // Since its last change, so that the next read renews its access time.
  bool is_linkable;          // From O_TMPFILE, and not linked yet.
  union {
    struct content content;
    struct entry *changes;  // Folder: the entries that this run has changed.
    struct {
      const char *text;
      struct inode *jump;  // Where a link in /proc leads, whatever its text.
    } link;
    struct pipe *pipe;
    struct socket *socket;  // A socket, or the one bound to this name.
    struct epoll *epoll;
    struct timer *timer;
    struct {
      uint64_t count;
      bool is_semaphore;
    } event;
    struct {
      uint64_t mask;
      uint64_t announced;  // Pending, and epoll has been woken for them.
    } signals;
  };
};

// The fuzzer's input. Its original is `input_data`.
extern struct inode input_inode;
extern const uint8_t *input_data;

static inline void inode_touch(struct inode *inode) { JOURNAL_TOUCH(inode); }
static inline bool inode_is_folder(const struct inode *inode) { return S_ISDIR(inode->st.st_mode); }
static inline bool inode_is_regular(const struct inode *inode) {
  return S_ISREG(inode->st.st_mode);
}

// Comes before a use of the inode's bytes or size. In set-up the input is there, and empty.
static inline void inode_observe(const struct inode *inode) {
  if (inode == &input_inode && vfs_phase != VFS_SET_UP) require_input();
}

// Comes before a change to the inode's bytes, size or times, or a mapping of it.
static inline void inode_claim(const struct inode *inode) {
  if (inode == &input_inode) require_input();
}

// An inode that no folder holds, such as a pipe's.
struct inode *inode_new(struct mount *mount, mode_t mode);

// An inode, still without a name, as `folder` would make it. Applies the umask.
struct inode *inode_new_in(struct inode *folder, mode_t mode);

void inode_checkpoint(void);
void inode_make_input(struct inode *folder);
void inode_begin_run(const uint8_t *input, size_t input_bytes);

// Comes before a read or a mapping.
void inode_mark_read(struct inode *inode, int open_flags);

// Both journal the inode.
void inode_mark_changed(struct inode *inode);   // ctime
void inode_mark_modified(struct inode *inode);  // mtime and ctime
