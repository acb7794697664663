#include "tree/mount.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bytes.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/listing.h"

enum { MOST_MOUNTS = 64 };

static struct mount mounts[MOST_MOUNTS];
static size_t mount_count;

static struct {
  struct mount mount;
  struct stat model;
} hidden[HIDDEN_MOUNTS];

static bool is_live(long type) {
  static const long types[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC,   CGROUP_SUPER_MAGIC,
                               DEBUGFS_MAGIC,    TRACEFS_MAGIC, CGROUP2_SUPER_MAGIC,
                               SECURITYFS_MAGIC, SELINUX_MAGIC, DEVPTS_SUPER_MAGIC};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (type == types[i]) return true;
  return false;
}

static void describe(struct mount *mount, const struct statx *status, long fd) {
  mount->id = status->stx_mnt_id;
  mount->device = disk_device(status->stx_dev_major, status->stx_dev_minor);
  mount->block_bytes = status->stx_blksize;
  mount->statx_mask = status->stx_mask;
  mount->attributes_mask = status->stx_attributes_mask;
  kernel(SYS_fstatfs, fd, &mount->info);
  mount->is_live = is_live(mount->info.f_type);
}

struct mount *mount_of(const struct statx *status, const char *path) {
  for (size_t i = 0; i < mount_count; i++)
    if (mounts[i].id == status->stx_mnt_id) return &mounts[i];
  if (mount_count == MOST_MOUNTS)
    bail(WHY_QUOTA, "the target uses more than %d file systems", MOST_MOUNTS);
  long fd = kernel(SYS_open, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0) bail(WHY_FILE, "cannot examine %s (errno %ld)", path, -fd);
  describe(&mounts[mount_count], status, fd);
  kernel(SYS_close, fd);
  return &mounts[mount_count++];
}

static long open_sample(enum hidden_mount which) {
  int ends[2] = {-1, -1};
  switch (which) {
    case MOUNT_PIPES:
      if (kernel(SYS_pipe2, ends, O_CLOEXEC) == 0) kernel(SYS_close, ends[1]);
      return ends[0];
    case MOUNT_SOCKETS: return kernel(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    case MOUNT_ANONYMOUS: return kernel(SYS_eventfd2, 0, O_CLOEXEC);
    default: return kernel(SYS_memfd_create, "sample", 0);
  }
}

struct inode *mount_new_hidden_inode(enum hidden_mount which) {
  struct mount *mount = &hidden[which].mount;
  struct stat *model = &hidden[which].model;
  if (!mount->block_bytes) {
    long fd = open_sample(which);
    if (fd < 0) bail(WHY_QUOTA, "no descriptor is left for the VFS");
    struct statx status = {0};
    kernel(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status);
    kernel(SYS_fstat, fd, model);
    describe(mount, &status, fd);
    mount->largest_file = INT64_MAX;
    kernel(SYS_close, fd);
  }
  struct inode *inode = inode_new(mount, model->st_mode);
  if (which == MOUNT_ANONYMOUS) inode->st = *model;  // They all share one inode.
  inode->st.st_nlink = model->st_nlink;
  return inode;
}

// The closest folder at or above `inode` that the disk has.
static struct disk_node *real_folder(struct inode *inode) {
  while (!inode->disk || !inode_is_folder(inode)) inode = inode->name->folder;
  return inode->disk;
}

static long open_tmpfile(const struct disk_node *folder) {
  return kernel(SYS_open, folder->path, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
}

// Opens any real regular file on the same file system.
static long open_relative(struct inode *inode) {
  if (inode->disk) return kernel(SYS_open, inode->disk->path, O_RDONLY | O_CLOEXEC);
  struct disk_node *folder = real_folder(inode);
  long fd = open_tmpfile(folder);
  const struct listing *listing = fd < 0 ? listing_of(folder) : NULL;
  if (!listing) return fd;
  char path[PATH_MAX];
  for (const struct dirent64 *record = NULL; fd < 0 && (record = listing_next(listing, record));) {
    if (record->d_type != DT_REG) continue;
    disk_child_path(path, folder, record->d_name, string_length(record->d_name));
    fd = kernel(SYS_open, path, O_RDONLY | O_CLOEXEC);
  }
  return fd;
}

static off_t measure_largest_file(struct inode *inode) {
  long fd = open_relative(inode);
  if (fd < 0) bail(WHY_FILE, "the file system's largest file size is unknown");
  off_t largest = 0;
  for (off_t bit = 1L << 62; bit; bit >>= 1)
    if (kernel(SYS_lseek, fd, largest | bit, SEEK_SET) >= 0) largest |= bit;
  kernel(SYS_close, fd);
  return largest;
}

off_t mount_largest_file(struct inode *inode) {
  if (!inode->mount->largest_file) inode->mount->largest_file = measure_largest_file(inode);
  return inode->mount->largest_file;
}

int mount_tmpfile_error(struct inode *folder) {
  struct mount *mount = folder->mount;
  if (!mount->has_tried_tmpfile) {
    long fd = open_tmpfile(real_folder(folder));
    if (fd < 0 && fd != -EOPNOTSUPP) bail(WHY_FILE, "cannot try O_TMPFILE (errno %ld)", -fd);
    if (fd >= 0) kernel(SYS_close, fd);
    mount->tmpfile_error = fd < 0 ? EOPNOTSUPP : 0;
    mount->has_tried_tmpfile = true;
  }
  return mount->tmpfile_error;
}
