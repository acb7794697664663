// Who the process is, and what that lets it do to an inode.
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <sys/types.h>

#include "tree/inode.h"
#include "vfs.h"

// A rewind puts all of this back.
struct identity {
  uid_t user, real_user;
  gid_t group, real_group;
  pid_t process;
  uint32_t umask;
  uint64_t capabilities;  // The effective ones.
  uint64_t file_size_limit;
  const struct groups *groups;
  bool is_as_started;  // So the kernel's verdicts for the real process apply.
};

// What the real process is, and stays.
struct real_identity {
  pid_t process;
  uint64_t file_size_limit;
};

extern struct identity identity;
extern struct real_identity real_identity;

void access_start(void);
void access_checkpoint(void);
void access_rewind(void);

void access_set_credentials(const struct vfs_credentials *credentials);

// Runs `handler` with the rights that `access` asks about: those of the real user and group.
long access_as_real_user(call_handler *handler, const struct call *call);

static inline bool access_has(int capability) { return identity.capabilities >> capability & 1; }

// 0, or the errno that refuses `wanted`: any of R_OK, W_OK and X_OK.
int access_error(struct inode *inode, int wanted);

static inline void access_require(struct inode *inode, int wanted) {
  int error = access_error(inode, wanted);
  if (error) fail(error);
}

static inline bool access_owns(const struct inode *inode) {
  return access_has(CAP_FOWNER) || inode->st.st_uid == identity.user;
}

bool access_is_in_group(gid_t group);

// Whether the process's user namespace has such an id.
bool access_knows_user(uid_t user);
bool access_knows_group(gid_t group);

static inline bool access_keeps_setgid(gid_t group) {
  return access_has(CAP_FSETID) || access_is_in_group(group);
}

// Comes before any change: bails unless the overlay can stand in for the inode's file system.
void access_require_overlay(struct inode *inode);

// Bails where the fs.protected_* settings decide: on a stranger's file in a sticky folder.
void access_check_sticky_folder(const struct inode *folder, const struct inode *inode);

// Takes the set-id bits that a change of owner takes.
void access_drop_privileges(struct inode *inode);
