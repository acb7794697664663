#include "tree/revalidate.h"

#include "base/bytes.h"
#include "base/text.h"
#include "core/quota.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/mount.h"
#include "tree/path.h"
#include "tree/profile.h"

static char campaign_folder[PATH_MAX];
static char changed_path[PATH_MAX];
static struct vfs_changes changes;
static bool needs_flush;
static size_t replacements;  // Each leaves an inode behind in the cache's memory.

void revalidate_start(const struct inode *output_folder) {
  if (output_folder) path_spell(campaign_folder, output_folder->name);
}

static void flush(void) {
  entry_flush();
  disk_flush();
  path_forget();
  cache_release();
  replacements = 0;
  needs_flush = false;
}

void revalidate_bound_cache(void) {
  if (tree.cached_count > CACHE_NAMES) flush();
}

static bool is_read_only(const struct entry *entry, const char *path) {
  if (!entry->uses || entry->uses >> CONTROL_FILE_WRITTEN & 1) return false;
  const char *rest = *campaign_folder ? string_after(path, campaign_folder) : NULL;
  if (rest && (*rest == '/' || !*rest)) return false;
  return !profile_says_written(path);
}

static bool is_same_time(struct timespec time, struct statx_timestamp stamp) {
  return time.tv_sec == stamp.tv_sec && time.tv_nsec == stamp.tv_nsec;
}

// Takes over what may change without anybody caring, and returns whether the rest still holds.
static bool refresh(struct inode *inode, const struct statx *now) {
  const struct stat *st = &inode->st;
  struct disk_node *node = inode->disk;
  if (node->is_retired || st->st_ino != now->stx_ino || st->st_mode != now->stx_mode ||
      st->st_uid != now->stx_uid || st->st_gid != now->stx_gid ||
      inode->mount->id != now->stx_mnt_id)
    return false;
  bool has_same_times =
      is_same_time(st->st_ctim, now->stx_ctime) && is_same_time(st->st_mtim, now->stx_mtime);
  if (inode_is_folder(inode)) {
    node->is_unchanged = has_same_times && node->is_settled;
    if (!node->is_unchanged) disk_forget(node);
  } else if (inode_is_regular(inode) || S_ISLNK(st->st_mode)) {
    if (!has_same_times || st->st_size != (off_t)now->stx_size) return false;
    if (!node->is_settled && disk_pages_differ(node)) return false;
  }
  disk_refresh(inode, now);
  return true;
}

static void replace(struct entry *entry, const char *path) {
  struct inode *old = entry->inode;
  if (!changes.read_only_path && is_read_only(entry, path)) {
    text_format(changed_path, sizeof changed_path, "%s", path);
    changes.read_only_path = changed_path;
  }
  if (old) {
    old->disk->is_retired = true;
    disk_forget(old->disk);
  }
  if (entry->is_early || (old && old->disk->is_early)) {
    changes.checkpoint_is_stale = true;
  } else if ((old && inode_is_folder(old)) || ++replacements > CACHE_REPLACEMENTS) {
    needs_flush = true;
  } else {
    entry_reload(entry);
    path_forget();
  }
}

static void check(struct entry *entry) {
  struct inode *inode = entry->inode;
  const struct disk_node *folder = entry->folder->disk;
  if (inode == &input_inode || entry->folder->mount->is_live) return;
  if (!inode && folder->is_unchanged && !folder->is_retired) return;
  char path[PATH_MAX];
  disk_child_path(path, folder, entry->name, entry->length);
  struct statx now = {0};
  bool exists = disk_examine(path, &now) == 0;
  if (inode ? !exists || !refresh(inode, &now) : exists) replace(entry, path);
}

static long check_all(const struct call *unused) {
  (void)unused;
  struct statx now = {0};
  if (disk_examine("/", &now) || !refresh(tree.root, &now)) changes.checkpoint_is_stale = true;
  for (struct entry *entry = tree.oldest; entry; entry = entry->next_cached) check(entry);
  return 0;
}

struct vfs_changes revalidate_cache(void) {
  changes.read_only_path = NULL;
  // If the disk changes under the check itself, only a fresh start is safe.
  if (outcome_of(check_all, NULL) != 0) changes.checkpoint_is_stale = true;
  if (needs_flush) flush();
  return changes;
}
