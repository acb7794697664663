// Mounted file systems, and the habits of each that the overlay has to share.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "tree/inode.h"

struct mount {
  uint64_t id;
  dev_t device;
  blksize_t block_bytes;
  uint32_t statx_mask;
  uint64_t attributes_mask;
  struct statfs info;
  bool is_live;  // The kernel makes its files up as they are read, so none is cached.
  bool has_tried_tmpfile;
  int tmpfile_error;
  off_t largest_file;  // 0 until it is needed.
};

// The kernel's internal file systems.
enum hidden_mount { MOUNT_PIPES, MOUNT_SOCKETS, MOUNT_ANONYMOUS, MOUNT_MEMORY, HIDDEN_MOUNTS };

// `path` names the file that `status` describes.
struct mount *mount_of(const struct statx *status, const char *path);

// An inode like those that the kernel makes there.
struct inode *mount_new_hidden_inode(enum hidden_mount which);

off_t mount_largest_file(struct inode *inode);

// Whether a regular file can be `bytes` long. Beyond that, even lseek fails.
static inline bool mount_allows_size(struct inode *inode, off_t bytes) {
  return bytes <= INT32_MAX || bytes <= mount_largest_file(inode);
}

// 0, or the errno of O_TMPFILE in a folder that the process may write.
int mount_tmpfile_error(struct inode *folder);
