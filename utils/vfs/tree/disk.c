#include "tree/disk.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "core/clock.h"
#include "core/quota.h"
#include "core/words.h"
#include "host.h"
#include "tree/mount.h"

enum {
  SETTLING_NANOSECONDS = 30 * 1000 * 1000,  // Three ticks of the slowest kernel clock.
  SMALL_FOLDER_BYTES = 64 << 10,
  FIRST_LISTING_BYTES = 8 << 10,
};

struct exclusion {
  struct exclusion *next;
  dev_t device;
  ino_t number;
};

static struct exclusion *exclusions;
static struct disk_node *newest;
static struct disk_node *open_nodes[CACHE_DESCRIPTORS];
static size_t next_to_close;
static size_t cached_page_bytes;
static int first_private;

void disk_start(int first_private_fd) { first_private = first_private_fd; }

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

void disk_refresh(struct inode *inode, const struct statx *status) {
  inode->st.st_nlink = status->stx_nlink;
  inode->st.st_size = inode->disk->bytes = (off_t)status->stx_size;
  inode->st.st_blocks = (blkcnt_t)status->stx_blocks;
  inode->st.st_atim = time_of(status->stx_atime);
  inode->st.st_mtim = time_of(status->stx_mtime);
  inode->st.st_ctim = time_of(status->stx_ctime);
  // Whole seconds suggest a file system that keeps nothing finer.
  int64_t margin = status->stx_ctime.tv_nsec ? SETTLING_NANOSECONDS : 2 * NS_PER_SECOND;
  int64_t age = clock_nanoseconds(clock_real()) - clock_nanoseconds(inode->st.st_ctim);
  inode->disk->is_settled = age > margin;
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
  disk_refresh(inode, status);
  inode->has_aliases = !inode_is_folder(inode) && status->stx_nlink > 1;
  if (S_ISLNK(status->stx_mode)) inode->link.text = load_link_text(path);
  if (inode_is_regular(inode)) {
    inode->content.base_bytes = node->bytes;
    inode->content.seals = F_SEAL_SEAL;
  }
  node->earlier = newest;
  newest = node;
  return inode;
}

static struct inode *find_alias(const struct statx *status, dev_t device) {
  if (S_ISDIR(status->stx_mode) || status->stx_nlink < 2) return NULL;
  for (struct disk_node *node = newest; node; node = node->earlier) {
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
  if (error && error != EACCES && error != EROFS && error != EPERM)
    bail(WHY_FILE, "cannot check access to %s (errno %ld)", node->path, error);
  node->verdicts[wanted] = 1 + error;
  return (int)error;
}

bool disk_has_default_acl(struct disk_node *folder) {
  if (folder->default_acl == ACL_UNKNOWN) {
    long bytes = kernel(SYS_getxattr, folder->path, "system.posix_acl_default", NULL, 0);
    folder->default_acl = bytes > 0 ? ACL_PRESENT : ACL_ABSENT;
  }
  return folder->default_acl == ACL_PRESENT;
}

static void close_descriptor(struct disk_node *node) {
  if (!node || node->fd < 0) return;
  kernel(SYS_close, node->fd);
  node->fd = -1;
  for (size_t i = 0; i < CACHE_DESCRIPTORS; i++)
    if (open_nodes[i] == node) open_nodes[i] = NULL;
}

int disk_descriptor(struct disk_node *node) {
  if (node->fd >= 0) return node->fd;
  size_t slot = next_to_close++ % CACHE_DESCRIPTORS;
  close_descriptor(open_nodes[slot]);
  long fd = kernel(SYS_open, node->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (fd < 0) bail(WHY_FILE, "cannot read %s (errno %ld)", node->path, -fd);
  open_nodes[slot] = node;
  return node->fd = disk_make_private(fd);
}

static bool read_page(struct disk_node *node, uint64_t index, uint8_t *page) {
  size_t bytes = min_size(PAGE_BYTES, node->bytes - index * PAGE_BYTES);
  bytes_fill(page + bytes, 0, PAGE_BYTES - bytes);
  return kernel(SYS_pread64, disk_descriptor(node), page, bytes, index * PAGE_BYTES) == (long)bytes;
}

const uint8_t *disk_page(struct disk_node *node, uint64_t index) {
  static uint8_t passing_page[PAGE_BYTES];
  uint8_t *page = page_map_find(&node->pages, index);
  if (page) return page;
  if (!read_page(node, index, passing_page))
    bail(WHY_FILE, "%s changed while it was read", node->path);
  if (cached_page_bytes >= CACHE_PAGE_BYTES) return passing_page;
  page = cache_allocate(PAGE_BYTES);
  bytes_copy(page, passing_page, PAGE_BYTES);
  cached_page_bytes += PAGE_BYTES;
  *page_map_slot(&node->pages, index, cache_new) = page;
  return page;
}

bool disk_pages_differ(struct disk_node *node) {
  uint8_t page[PAGE_BYTES] = {0};
  for (uint64_t i = 0; (i = page_map_next(&node->pages, i)) != PAGE_MAP_END; i++)
    if (!read_page(node, i, page) || !words_equal(page, page_map_find(&node->pages, i), PAGE_BYTES))
      return true;
  return false;
}

const struct dirent64 *listing_next(const struct listing *listing, const struct dirent64 *record) {
  const char *next = record ? (const char *)record + record->d_reclen : listing->records;
  return next < listing->records + listing->bytes ? (const struct dirent64 *)next : NULL;
}

static size_t filter_bit(const char *name, size_t length) {
  return words_hash(0, name, length) % (8 * sizeof((struct listing *)NULL)->filter);
}

// Returns false if the records do not fit, or cannot be read.
static bool read_records(struct listing *listing, long fd) {
  kernel(SYS_lseek, fd, 0, SEEK_SET);
  for (;;) {
    size_t room = listing->mapped_bytes - sizeof *listing - listing->bytes;
    if (room < sizeof(struct dirent64)) return false;
    long got = kernel(SYS_getdents64, fd, listing->records + listing->bytes, room);
    if (got <= 0) return got == 0;
    listing->bytes += got;
  }
}

static struct listing *read_listing(long fd) {
  for (size_t bytes = FIRST_LISTING_BYTES; bytes <= QUOTA_LISTING_BYTES; bytes *= 2) {
    struct listing *listing = host_map(bytes);
    if (!listing) break;
    listing->mapped_bytes = bytes;
    if (read_records(listing, fd)) return listing;
    host_unmap(listing, bytes);
  }
  return NULL;
}

const struct listing *disk_listing(struct disk_node *folder) {
  if (folder->listing) return folder->listing;
  long fd = kernel(SYS_open, folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return NULL;
  struct listing *listing = read_listing(fd);
  kernel(SYS_close, fd);
  if (!listing) return NULL;
  for (const struct dirent64 *record = NULL; (record = listing_next(listing, record));) {
    size_t bit = filter_bit(record->d_name, string_length(record->d_name));
    listing->filter[bit / 64] |= 1UL << bit % 64;
  }
  return folder->listing = listing;
}

bool disk_lacks(struct disk_node *folder, const char *name, size_t length) {
  if (folder->bytes > SMALL_FOLDER_BYTES || folder->inode->mount->is_live) return false;
  const struct listing *listing = disk_listing(folder);
  size_t bit = filter_bit(name, length);
  return listing && !(listing->filter[bit / 64] >> bit % 64 & 1);
}

void disk_forget(struct disk_node *node) {
  close_descriptor(node);
  if (node->listing) host_unmap(node->listing, node->listing->mapped_bytes);
  node->listing = NULL;
  node->pages = (struct page_map){0};
}

void disk_flush(void) {
  for (struct disk_node *node = newest; node; node = node->earlier) {
    disk_forget(node);
    node->misses = node->creations = 0;
  }
  while (newest && !newest->is_early) newest = newest->earlier;
  cached_page_bytes = 0;
}
