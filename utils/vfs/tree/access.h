// Who the process is, and what that lets it do to an inode.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "tree/inode.h"

struct identity {
  uid_t user;
  gid_t group;
  pid_t process;
  bool is_root;
  uint64_t file_size_limit, real_file_size_limit;
  uint64_t umask;  // Journalled.
};

extern struct identity identity;

void access_start(void);

// 0, or the errno that refuses `wanted`: any of R_OK, W_OK and X_OK.
int access_error(struct inode *inode, int wanted);

static inline void access_require(struct inode *inode, int wanted) {
  int error = access_error(inode, wanted);
  if (error) fail(error);
}

static inline bool access_owns(const struct inode *inode) {
  return identity.is_root || inode->st.st_uid == identity.user;
}

// Whether the process is root or in `group`.
bool access_keeps_setgid(gid_t group);

// Comes before any change: bails unless the overlay can stand in for the inode's file system.
void access_require_overlay(struct inode *inode);

// Bails where the fs.protected_* settings decide: on a stranger's file in a sticky folder.
void access_check_sticky_folder(const struct inode *folder, const struct inode *inode);

// Takes the set-id bits that a change of owner takes.
void access_drop_privileges(struct inode *inode);
