#include "tree/disk.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "core/clock.h"
#include "core/quota.h"
#include "core/words.h"
#include "tree/listing.h"
#include "tree/mount.h"
#include "tree/profile.h"

enum {
  SETTLING_NANOSECONDS = 30 * 1000 * 1000,  // Three ticks of the slowest kernel clock.
  ALIAS_BUCKETS = 1024,
};

struct exclusion {
  struct exclusion *next;
  dev_t device;
  ino_t number;
};

const struct disk_node *disk_lost_file;

static struct exclusion *exclusions;
static struct disk_node *aliases[ALIAS_BUCKETS];  // Files with several names, newest first.
static struct disk_node *newest;
static struct disk_node *open_nodes[CACHE_DESCRIPTORS];
static size_t next_to_close;
static size_t cached_page_bytes;
static int first_private;
static int64_t set_up_began, set_up_ended;

void disk_start(const struct vfs_setup *setup) {
  first_private = setup->first_private_fd;
  set_up_began = setup->set_up_began;
  set_up_ended = setup->set_up_ended;
}

bool disk_is_made_by_set_up(const struct disk_node *node) {
  int64_t birth = timespec_to_ns(node->inode->birth);
  return node->inode->mount->statx_mask & STATX_BTIME && birth >= set_up_began &&
         birth < set_up_ended;
}

bool disk_is_written_since_set_up(const struct disk_node *node) {
  return set_up_began && timespec_to_ns(node->stamp.modified) >= set_up_began;
}

void disk_exclude(const struct stat *file) {
  struct exclusion *exclusion = cache_allocate(sizeof *exclusion);
  *exclusion = (struct exclusion){exclusions, file->st_dev, file->st_ino};
  exclusions = exclusion;
}

int disk_make_private(long fd) {
  long moved = fd < first_private ? kernel(SYS_fcntl, fd, F_DUPFD_CLOEXEC, first_private) : -1;
  // Without room up there a low number does no harm, since the target's numbers are all virtual.
  if (moved < 0) return (int)fd;
  kernel(SYS_close, fd);
  return (int)moved;
}

void disk_child_path(char path[PATH_MAX], const struct disk_node *folder, const char *name,
                     size_t length) {
  size_t used = folder->path[1] ? string_length(folder->path) : 0;
  if (used + 1 + length >= PATH_MAX) bail(WHY_FILE, "a real path is longer than PATH_MAX");
  bytes_copy(path, folder->path, used);
  path[used++] = '/';
  bytes_copy(path + used, name, length);
  path[used + length] = '\0';
}

long disk_examine(const char *path, struct statx *status) {
  return kernel(SYS_statx, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME,
                status);
}

static struct timespec time_of(struct statx_timestamp stamp) {
  return (struct timespec){stamp.tv_sec, stamp.tv_nsec};
}

static bool is_same_time(struct timespec time, struct statx_timestamp stamp) {
  return time.tv_sec == stamp.tv_sec && time.tv_nsec == stamp.tv_nsec;
}

bool disk_is_same_file(const struct disk_node *node, const struct statx *status) {
  return !node->is_retired && node->inode->st.st_ino == status->stx_ino &&
         node->inode->mount->id == status->stx_mnt_id && node->stamp.mode == status->stx_mode &&
         node->stamp.user == status->stx_uid && node->stamp.group == status->stx_gid;
}

bool disk_is_same_version(const struct disk_node *node, const struct statx *status) {
  return is_same_time(node->stamp.changed, status->stx_ctime) &&
         is_same_time(node->stamp.modified, status->stx_mtime) &&
         node->bytes == (off_t)status->stx_size;
}

int64_t disk_age(const struct disk_node *node) {
  return timespec_to_ns(clock_real()) - timespec_to_ns(node->stamp.changed);
}

void disk_refresh(struct disk_node *node, const struct statx *status) {
  node->stamp = (struct disk_stamp){time_of(status->stx_mtime), time_of(status->stx_ctime),
                                    status->stx_uid, status->stx_gid, status->stx_mode};
  node->bytes = (off_t)status->stx_size;
  // Whole seconds suggest a file system that keeps nothing finer.
  int64_t margin = status->stx_ctime.tv_nsec ? SETTLING_NANOSECONDS : 2 * NS_PER_SECOND;
  node->is_settled = disk_age(node) > margin;
  if (node->is_changed_early) return;
  struct inode *inode = node->inode;
  inode->st.st_nlink = status->stx_nlink;
  inode->st.st_size = node->bytes;
  inode->st.st_blocks = (blkcnt_t)status->stx_blocks;
  inode->st.st_atim = time_of(status->stx_atime);
  inode->st.st_mtim = node->stamp.modified;
  inode->st.st_ctim = node->stamp.changed;
  if (inode_is_regular(inode)) inode->content.base_bytes = node->bytes;
}

static char *cache_text(void *block, const char *text, size_t length) {
  bytes_copy(block, text, length);
  return block;
}

static const char *load_link_text(const char *path) {
  char text[PATH_MAX];
  long length = kernel(SYS_readlink, path, text, sizeof text);
  if (length <= 0) bail(WHY_FILE, "cannot read the link %s (errno %ld)", path, -length);
  return cache_text(cache_new(length + 1), text, length);
}

static struct inode *make_inode(const char *path, const struct statx *status) {
  size_t length = string_length(path);
  struct disk_node *node = cache_new(sizeof *node + length + 1);
  struct inode *inode = cache_new(sizeof *inode);
  cache_text(node->path, path, length);
  node->inode = inode;
  node->fd = -1;
  node->attributes = status->stx_attributes;
  node->is_early = !is_past_checkpoint;
  inode->disk = node;
  inode->mount = mount_of(status, path);
  inode->birth = time_of(status->stx_btime);
  inode->st.st_dev = disk_device(status->stx_dev_major, status->stx_dev_minor);
  inode->st.st_rdev = disk_device(status->stx_rdev_major, status->stx_rdev_minor);
  inode->st.st_ino = status->stx_ino;
  inode->st.st_mode = status->stx_mode;
  inode->st.st_uid = status->stx_uid;
  inode->st.st_gid = status->stx_gid;
  inode->st.st_blksize = status->stx_blksize;
  disk_refresh(node, status);
  inode->has_aliases = !inode_is_folder(inode) && status->stx_nlink > 1;
  if (S_ISLNK(status->stx_mode)) inode->link.text = load_link_text(path);
  if (inode_is_regular(inode)) inode->content.seals = F_SEAL_SEAL;
  if (inode->has_aliases) {
    node->next_alias = aliases[status->stx_ino % ALIAS_BUCKETS];
    aliases[status->stx_ino % ALIAS_BUCKETS] = node;
  }
  node->earlier = newest;
  newest = node;
  return inode;
}

static struct inode *find_alias(const struct statx *status, dev_t device) {
  if (S_ISDIR(status->stx_mode) || status->stx_nlink < 2) return NULL;
  for (struct disk_node *node = aliases[status->stx_ino % ALIAS_BUCKETS]; node;
       node = node->next_alias) {
    const struct stat *st = &node->inode->st;
    if (!node->is_retired && st->st_ino == status->stx_ino && st->st_dev == device)
      return node->inode;
  }
  return NULL;
}

struct inode *disk_load(const char *path) {
  struct statx status = {0};
  long result = disk_examine(path, &status);
  if (result == -ENOENT) return NULL;
  if (result < 0) bail(WHY_FILE, "cannot examine %s (errno %ld)", path, -result);
  dev_t device = disk_device(status.stx_dev_major, status.stx_dev_minor);
  for (const struct exclusion *other = exclusions; other; other = other->next)
    if (other->device == device && other->number == status.stx_ino)
      bail(WHY_OUTSIDE, "%s is also open as an inherited descriptor", path);
  struct inode *alias = find_alias(&status, device);
  return alias ? alias : make_inode(path, &status);
}

int disk_ask_access(struct disk_node *node, int wanted) {
  long error = -kernel(SYS_access, node->path, wanted);
  if (error == ENOENT && node->is_retired) disk_lost_file = node;
  if (error && error != EACCES && error != EROFS && error != EPERM)
    bail(WHY_FILE, "cannot check access to %s (errno %ld)", node->path, error);
  node->verdicts[wanted] = 1 + error;
  return (int)error;
}

static bool has_acl(const struct disk_node *node, uint8_t *presence, const char *attribute) {
  if (*presence == ACL_UNKNOWN)
    *presence =
        kernel(SYS_lgetxattr, node->path, attribute, NULL, 0) > 0 ? ACL_PRESENT : ACL_ABSENT;
  return *presence == ACL_PRESENT;
}

bool disk_has_default_acl(struct disk_node *folder) {
  return has_acl(folder, &folder->default_acl, "system.posix_acl_default");
}

bool disk_has_access_acl(struct disk_node *node) {
  return has_acl(node, &node->access_acl, "system.posix_acl_access");
}

// Only an attempt tells. It changes neither the file nor its times.
bool disk_is_running(const struct disk_node *node) {
  if (!(node->stamp.mode & (S_IXUSR | S_IXGRP | S_IXOTH)) || node->is_retired) return false;
  long fd = kernel(SYS_open, node->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (fd >= 0) kernel(SYS_close, fd);
  return fd == -ETXTBSY;
}

static void close_descriptor(struct disk_node *node) {
  if (!node || node->fd < 0) return;
  kernel(SYS_close, node->fd);
  node->fd = -1;
  for (size_t i = 0; i < CACHE_DESCRIPTORS; i++)
    if (open_nodes[i] == node) open_nodes[i] = NULL;
}

void disk_note_early_read(struct disk_node *node) {
  if (profile_says_restless(node->path)) require_input();
  node->is_read_at_start = true;
}

int disk_descriptor(struct disk_node *node) {
  if (node->fd >= 0) return node->fd;
  if (node->is_retired) {
    disk_lost_file = node;
    bail(WHY_FILE, "%s has changed since start-up opened it", node->path);
  }
  size_t slot = next_to_close++ % CACHE_DESCRIPTORS;
  close_descriptor(open_nodes[slot]);
  long fd = kernel(SYS_open, node->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (fd < 0) bail(WHY_FILE, "cannot read %s (errno %ld)", node->path, -fd);
  open_nodes[slot] = node;
  return node->fd = disk_make_private(fd);
}

static size_t page_bytes(const struct disk_node *node, uint64_t index) {
  return min_size(PAGE_BYTES, node->bytes - index * PAGE_BYTES);
}

static bool read_page(struct disk_node *node, uint64_t index, uint8_t *page) {
  size_t bytes = page_bytes(node, index);
  return kernel(SYS_pread64, disk_descriptor(node), page, bytes, index * PAGE_BYTES) == (long)bytes;
}

bool disk_keeps_page(const struct disk_node *node, uint64_t index) {
  return (!node->is_volatile && cached_page_bytes < CACHE_PAGE_BYTES) ||
         page_map_find(&node->pages, index);
}

const uint8_t *disk_page(struct disk_node *node, uint64_t index) {
  static uint8_t passing_page[PAGE_BYTES];
  disk_note_read(node);
  uint8_t *page = page_map_find(&node->pages, index);
  if (page) return page;
  bool is_kept = disk_keeps_page(node, index);
  page = is_kept ? cache_allocate(page_bytes(node, index)) : passing_page;
  if (is_kept) cached_page_bytes += page_bytes(node, index);
  if (!read_page(node, index, page)) bail(WHY_FILE, "%s changed while it was read", node->path);
  if (is_kept) *page_map_slot(&node->pages, index, cache_new) = page_link(page);
  return page;
}

bool disk_pages_differ(struct disk_node *node, size_t most) {
  static uint8_t page[PAGE_BYTES];
  uint64_t first = PAGE_MAP_END;
  for (; most; most--) {
    uint64_t index = page_map_next(&node->pages, node->next_to_compare);
    if (index == PAGE_MAP_END) index = page_map_next(&node->pages, 0);
    if (index == first) break;
    if (first == PAGE_MAP_END) first = index;
    node->next_to_compare = index + 1;
    if (!read_page(node, index, page) ||
        !words_equal(page, page_map_find(&node->pages, index), page_bytes(node, index)))
      return true;
  }
  return false;
}

void disk_forget(struct disk_node *node) {
  close_descriptor(node);
  listing_forget(node);
  node->pages = node->early_pages = (struct page_map){0};
  words_clear(node->verdicts, sizeof node->verdicts);
  node->default_acl = node->access_acl = ACL_UNKNOWN;
}

void disk_retire(struct disk_node *node) {
  close_descriptor(node);
  listing_forget(node);
  node->is_retired = true;
}

void disk_checkpoint(void) {
  for (struct disk_node *node = newest; node; node = node->earlier) {
    node->early_pages = node->pages;
    node->misses = node->creations = 0;
  }
  cached_page_bytes = 0;
}

void disk_flush(void) {
  for (struct disk_node *node = newest; node; node = node->earlier) {
    close_descriptor(node);
    listing_forget(node);
    node->pages = node->early_pages;
    node->misses = node->creations = 0;
  }
  while (newest && !newest->is_early) newest = newest->earlier;
  for (size_t i = 0; i < ALIAS_BUCKETS; i++)
    while (aliases[i] && !aliases[i]->is_early) aliases[i] = aliases[i]->next_alias;
  cached_page_bytes = 0;
}
