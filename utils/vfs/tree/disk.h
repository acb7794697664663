// What the real disk holds, read on first use and kept across runs. Nothing here writes to it.
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "core/page_map.h"
#include "tree/inode.h"

// A real folder's records, as getdents64 gave them.
struct listing {
  size_t mapped_bytes, bytes;
  uint64_t filter[128];  // One bit per hash of a name.
  char records[];
};

struct disk_node {
  struct disk_node *earlier;
  struct inode *inode;
  struct page_map pages;
  struct listing *listing;
  off_t bytes;
  uint64_t attributes;  // Of statx.
  int fd;               // -1 while closed.
  uint8_t verdicts[8];  // By access mode: 0 until asked, then 1 + errno.
  uint16_t misses, creations;
  enum { ACL_UNKNOWN, ACL_ABSENT, ACL_PRESENT } default_acl;
  bool is_early;      // Loaded before the checkpoint.
  bool is_settled;    // Old enough when examined that any later change must move its ctime.
  bool is_unchanged;  // A settled folder, by the latest revalidation.
  bool is_retired;    // The disk has something else there now.
  char path[];        // Free of symbolic links. Renames in the overlay do not change it.
};

static inline dev_t disk_device(uint64_t major, uint64_t minor) {
  return (major & 0xfff) << 8 | (major & ~0xfffUL) << 32 | (minor & 0xff) | (minor & ~0xffUL) << 12;
}

void disk_start(int first_private_fd);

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

// Takes over a folder's new size, link count and times.
void disk_refresh(struct inode *inode, const struct statx *status);

int disk_ask_access(struct disk_node *node, int wanted);

// The kernel's verdict, so that ACLs and mount options count.
static inline int disk_access_error(struct disk_node *node, int wanted) {
  return node->verdicts[wanted] ? node->verdicts[wanted] - 1 : disk_ask_access(node, wanted);
}

bool disk_has_default_acl(struct disk_node *folder);

// A read-only real descriptor, valid until the next call.
int disk_descriptor(struct disk_node *node);

// A page below `bytes`, padded with zeros. Valid until the next call.
const uint8_t *disk_page(struct disk_node *node, uint64_t index);

// For a file whose timestamps cannot tell.
bool disk_pages_differ(struct disk_node *node);

// NULL if the folder cannot be read or exceeds the quota.
const struct listing *disk_listing(struct disk_node *folder);

// The record after `record`, the first after NULL, and NULL after the last.
const struct dirent64 *listing_next(const struct listing *listing, const struct dirent64 *record);

// Answers without a system call once the folder is listed. False means "perhaps not".
bool disk_lacks(struct disk_node *folder, const char *name, size_t length);

// Drops the node's pages, listing and descriptor.
void disk_forget(struct disk_node *node);

// Drops every node loaded since the checkpoint, ahead of cache_release.
void disk_flush(void);
