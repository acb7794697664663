// What the real disk holds, read on first use and kept across runs. Nothing here writes to it.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "core/page_map.h"
#include "tree/inode.h"
#include "vfs.h"

// What tells that a file has changed. The inode cannot hold it, since start-up may change that.
struct disk_stamp {
  struct timespec modified, changed;
  uid_t user;
  gid_t group;
  mode_t mode;
};

enum acl_presence { ACL_UNKNOWN, ACL_ABSENT, ACL_PRESENT };

struct disk_node {
  struct disk_node *earlier, *next_alias;
  struct inode *inode;
  struct entry *name;                  // The first that led to it.
  struct page_map pages, early_pages;  // The second is the first as it was at the checkpoint.
  uint64_t next_to_compare;            // A page.
  struct listing *listing;
  struct listing *early_listing;  // What start-up saw. Never unmapped.
  struct disk_stamp stamp;
  off_t bytes;
  uint64_t attributes;        // Of statx.
  uint32_t version;           // Of a folder: moves whenever its names may have changed.
  uint32_t checked_pass;      // Of a folder: the revalidation that last looked at it.
  uint32_t compared_version;  // Of a folder: the last that had the names of `early_listing`.
  int fd;                     // -1 while closed.
  uint8_t verdicts[8];        // By access mode: 0 until asked, then 1 + errno.
  uint16_t misses, creations;
  uint32_t unlisted_lookups;
  uint8_t checks;                   // By revalidations.
  uint8_t default_acl, access_acl;  // enum acl_presence
  bool is_early;                    // Loaded before the checkpoint.
  bool is_changed_early;            // The inode no longer shows what the disk has.
  bool is_open_at_start;            // These two mean start-up, and not set-up.
  bool is_read_at_start;
  bool is_settled;         // Old enough when examined that any later change must move its ctime.
  bool is_volatile;        // It changes, or a mutator may change it, so its pages are not kept.
  bool is_left_to_a_fork;  // A run has bailed so that a plain fork would remove it.
  bool is_retired;         // The disk has something else there now.
  char path[];             // Free of symbolic links. Renames in the overlay do not change it.
};

// A file of which a run has wanted what start-up saw, and the disk has no more. Otherwise NULL.
extern const struct disk_node *disk_lost_file;

static inline dev_t disk_device(uint64_t major, uint64_t minor) {
  return (major & 0xfff) << 8 | (major & ~0xfffUL) << 32 | (minor & 0xff) | (minor & ~0xffUL) << 12;
}

void disk_start(const struct vfs_setup *setup);

// Whether the stock server's set-up, which this process repeats, has made or written the file.
bool disk_is_made_by_set_up(const struct disk_node *node);
bool disk_is_written_since_set_up(const struct disk_node *node);

// The file changes behind the VFS's back, through an inherited descriptor. Looking it up bails.
void disk_exclude(const struct stat *file);

// Moves a new real descriptor among the runtime's own.
int disk_make_private(long fd);

void disk_child_path(char path[PATH_MAX], const struct disk_node *folder, const char *name,
                     size_t length);

// Does not follow a last symbolic link. Returns 0 or a negated errno.
long disk_examine(const char *path, struct statx *status);

// Hard links give the same inode. Returns NULL if nothing is there.
struct inode *disk_load(const char *path);

// Whether `status` shows the node's file, with the same owner and mode.
bool disk_is_same_file(const struct disk_node *node, const struct statx *status);

// Whether it also shows the same size and times.
bool disk_is_same_version(const struct disk_node *node, const struct statx *status);

// Nanoseconds since the file last changed, as far as the node knows.
int64_t disk_age(const struct disk_node *node);

// Takes over the same file's size, link count and times.
void disk_refresh(struct disk_node *node, const struct statx *status);

int disk_ask_access(struct disk_node *node, int wanted);

// The kernel's verdict for the real process, so that ACLs and mount options count.
static inline int disk_access_error(struct disk_node *node, int wanted) {
  return node->verdicts[wanted] ? node->verdicts[wanted] - 1 : disk_ask_access(node, wanted);
}

bool disk_has_default_acl(struct disk_node *folder);
bool disk_has_access_acl(struct disk_node *node);

// Whether some process runs the file, so that nobody may write to it.
bool disk_is_running(const struct disk_node *node);

void disk_note_early_read(struct disk_node *node);

// Comes before a use of the file's bytes or the folder's names.
static inline void disk_note_read(struct disk_node *node) {
  if (vfs_phase == VFS_START_UP && !node->is_read_at_start) disk_note_early_read(node);
}

// A read-only real descriptor, valid until the next call.
int disk_descriptor(struct disk_node *node);

// Whether the page is in the cache, or would stay there.
bool disk_keeps_page(const struct disk_node *node, uint64_t index);

// A page below `bytes`, which ends where the file does. Valid until the next call.
const uint8_t *disk_page(struct disk_node *node, uint64_t index);

// Compares up to `most` cached pages with the disk, going on where the last comparison stopped.
// Timestamps miss a store through a mapping, and a write within the same tick of the clock.
bool disk_pages_differ(struct disk_node *node, size_t most);

// Drops the node's pages, listing, descriptor and verdicts.
void disk_forget(struct disk_node *node);

// The disk's file is no longer the inode's. The pages that are cached stay.
void disk_retire(struct disk_node *node);

void disk_checkpoint(void);

// Drops all that was loaded since the checkpoint, ahead of cache_release.
void disk_flush(void);
