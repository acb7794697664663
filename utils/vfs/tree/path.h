// From a path to what it names, and back.
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "tree/entry.h"
#include "tree/inode.h"

enum {
  PATH_FOLLOW = 1,   // Follow a last symbolic link.
  PATH_EMPTY = 2,    // An empty path names the descriptor.
  PATH_AS_NAME = 4,  // The call is about the last name, so a slash after it follows nothing.
  PATH_CREATE = 8,   // The call may create the last name.
  PATH_BLIND = 16,   // It does the same whether the last name is free or not.
};

enum path_ending { ENDS_IN_NAME, ENDS_IN_DOT, ENDS_IN_DOT_DOT, ENDS_IN_ROOT, ENDS_IN_DESCRIPTOR };

struct location {
  struct inode *inode;  // NULL if the last name is free.
  struct entry *entry;  // Only for ENDS_IN_NAME.
  enum path_ending ending;
  bool has_slash;  // After the last name.
};

// Copies a path from the target, and returns its length.
size_t path_read(char text[PATH_MAX], long path);

// Fail unless everything before the last name exists.
struct location path_locate_text(int folder_fd, const char *text, size_t length, int flags);
struct location path_locate(int folder_fd, long path, int flags);

// Fails unless the location holds something that its spelling allows.
struct inode *path_existing(const struct location *location);

struct inode *path_inode(int folder_fd, long path, int flags);

// For a path of our own. NULL if the lookup fails or bails.
struct inode *path_try(const char *path);

// The PATH_ flags for AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
int path_flags(long at_flags);

// Whether the inode's latest name still leads to it.
static inline bool path_is_current(const struct inode *inode) {
  return inode == tree.real_root || (inode->name && inode->name->inode == inode);
}

// Whether `folder` is `ancestor`, or lies below it.
bool path_is_within(const struct inode *folder, const struct inode *ancestor);

// Writes the absolute path of an entry, or of the real root for NULL, and returns its length. The
// path starts at the real root if the entry is not below the process's.
size_t path_spell(char text[PATH_MAX], const struct entry *entry);

// Forgets remembered lookups, after the cache has changed.
void path_forget(void);
