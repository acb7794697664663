#include "tree/names.h"

#include <stdio.h>
#include <unistd.h>

#include "files/folder.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/leftover.h"

struct entry *names_locate_free(int folder_fd, const char *text, size_t length, bool is_folder) {
  struct location at = path_locate_text(folder_fd, text, length, PATH_AS_NAME | PATH_CREATE);
  entry_note_use(at.entry, CONTROL_FILE_WRITTEN);
  if (at.inode) fail(EEXIST);
  if (at.has_slash && !is_folder) fail(ENOENT);
  return at.entry;
}

static void check_folder(struct entry *entry) {
  access_require_overlay(entry->folder);
  entry_note_use(entry, CONTROL_FILE_WRITTEN);
  access_require(entry->folder, W_OK | X_OK);
}

void names_check_create(struct entry *entry) {
  if (!entry->folder->st.st_nlink) fail(ENOENT);
  check_folder(entry);
}

static void check_remove(struct entry *entry, bool as_folder) {
  struct inode *inode = entry->inode;
  check_folder(entry);
  if (entry->folder->st.st_mode & S_ISVTX && !access_owns(entry->folder) && !access_owns(inode))
    fail(EPERM);
  if (as_folder != inode_is_folder(inode)) fail(as_folder ? ENOTDIR : EISDIR);
  if (inode->mount != entry->folder->mount) fail(EBUSY);
  access_require_overlay(inode);
}

// Sets a name, and counts the ".." of a subfolder where the file system does.
static void place(struct entry *entry, struct inode *inode) {
  struct inode *folder = entry->folder;
  int gained = (inode && inode_is_folder(inode)) - (entry->inode && inode_is_folder(entry->inode));
  leftover_note_change(entry, inode);
  entry_set(entry, inode);
  if (folder->st.st_nlink > 1) folder->st.st_nlink += gained;
}

static void drop_link(struct inode *inode) {
  inode_mark_changed(inode);
  inode->st.st_nlink = inode_is_folder(inode) ? 0 : inode->st.st_nlink - 1;
}

struct inode *names_create(struct entry *entry, mode_t mode) {
  names_check_create(entry);
  struct inode *inode = inode_new_in(entry->folder, mode);
  place(entry, inode);
  return inode;
}

void names_link(struct entry *entry, struct inode *inode) {
  if (inode->mount != entry->folder->mount) fail(EXDEV);
  if (!access_owns(inode))
    bail(WHY_FILE, "a link to another user's file depends on fs.protected_hardlinks");
  names_check_create(entry);
  if (inode_is_folder(inode)) fail(EPERM);
  if (!inode->st.st_nlink && !inode->is_linkable) fail(ENOENT);
  access_require_overlay(inode);
  place(entry, inode);
  inode->st.st_nlink++;
  inode->has_aliases = true;
  inode->is_linkable = false;
}

void names_remove(struct entry *entry, bool as_folder) {
  struct inode *inode = entry->inode;
  check_remove(entry, as_folder);
  if (as_folder && !folder_is_empty(inode)) fail(ENOTEMPTY);
  place(entry, NULL);
  drop_link(inode);
}

static void check_rename_shape(const struct location *from, const struct location *to,
                               bool is_exchange) {
  const struct inode *arriving = is_exchange ? to->inode : from->inode;
  bool has_wrong_slash = (from->has_slash && !inode_is_folder(from->inode)) ||
                         (to->has_slash && !inode_is_folder(arriving));
  int loop_error = path_is_within(to->entry->folder, from->inode) ? EINVAL : 0;
  if (to->inode && path_is_within(from->entry->folder, to->inode))
    loop_error = is_exchange ? EINVAL : ENOTEMPTY;
  if (has_wrong_slash && loop_error)
    bail(WHY_CALL, "kernels differ on which of two errors rename reports");
  if (has_wrong_slash || loop_error) fail(has_wrong_slash ? ENOTDIR : loop_error);
}

static void check_rename_paths(const struct location *from, const struct location *to,
                               unsigned flags) {
  const struct inode *from_folder = from->entry ? from->entry->folder : from->inode;
  const struct inode *to_folder = to->entry ? to->entry->folder : to->inode;
  bool is_exchange = flags & RENAME_EXCHANGE;
  if (from_folder->mount != to_folder->mount) fail(EXDEV);
  if (!from->entry) fail(EBUSY);
  if (!to->entry) fail(flags & RENAME_NOREPLACE ? EEXIST : EBUSY);
  access_require_overlay(from->entry->folder);
  if (!from->inode || !to_folder->st.st_nlink) fail(ENOENT);
  if (flags & RENAME_NOREPLACE && to->inode) fail(EEXIST);
  if (is_exchange && !to->inode) fail(ENOENT);
  check_rename_shape(from, to, is_exchange);
}

void names_rename(const struct location *from, const struct location *to, unsigned flags) {
  entry_note_use(from->entry, CONTROL_FILE_WRITTEN);
  entry_note_use(to->entry, CONTROL_FILE_WRITTEN);
  check_rename_paths(from, to, flags);
  struct inode *moved = from->inode, *other = to->inode;
  if (moved == other) return;
  bool is_exchange = flags & RENAME_EXCHANGE;
  check_remove(from->entry, inode_is_folder(moved));
  if (other)
    check_remove(to->entry, inode_is_folder(is_exchange ? other : moved));
  else
    names_check_create(to->entry);
  // A folder that changes its parent has its ".." rewritten.
  if (from->entry->folder != to->entry->folder) {
    if (inode_is_folder(moved)) access_require(moved, W_OK);
    if (is_exchange && inode_is_folder(other)) access_require(other, W_OK);
  }
  if (other && !is_exchange) {
    if (inode_is_folder(other) && !folder_is_empty(other)) fail(ENOTEMPTY);
    drop_link(other);
  }
  place(to->entry, moved);
  place(from->entry, is_exchange ? other : NULL);
}
