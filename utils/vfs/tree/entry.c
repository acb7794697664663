#include "tree/entry.h"

#include <linux/magic.h>

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/profile.h"

enum { BUCKETS = 1024, TMPFS_ENTRY_BYTES = 20 };

struct tree tree;

static struct entry *cached_buckets[BUCKETS];
static struct entry *run_buckets[BUCKETS];  // Journalled.
static struct entry **cached_end = &tree.oldest;

static struct {
  const struct inode *folder;
  const char *name;
} input;

static uint32_t hash_of(const struct inode *folder, const char *name, size_t length) {
  return words_hash((uintptr_t)folder, name, length);
}

static struct entry *search(struct entry *entry, uint32_t hash, const struct inode *folder,
                            const char *name, size_t length) {
  for (; entry; entry = entry->next_in_bucket)
    if (entry->hash == hash && entry->folder == folder && entry->length == length &&
        words_equal(entry->name, name, length))
      break;
  return entry;
}

struct entry *entry_find(const struct inode *folder, const char *name, size_t length) {
  uint32_t hash = hash_of(folder, name, length);
  struct entry *entry = search(cached_buckets[hash % BUCKETS], hash, folder, name, length);
  return entry ? entry : search(run_buckets[hash % BUCKETS], hash, folder, name, length);
}

static struct entry *make(allocator *new, struct inode *folder, const char *name, size_t length) {
  struct entry *entry = new (sizeof *entry + length + 1);
  entry->folder = folder;
  entry->hash = hash_of(folder, name, length);
  entry->length = length;
  bytes_copy(entry->name, name, length);
  return entry;
}

static void link_cached(struct entry *entry) {
  entry->next_in_bucket = cached_buckets[entry->hash % BUCKETS];
  cached_buckets[entry->hash % BUCKETS] = entry;
  cached_end = &entry->next_cached;
  tree.cached_count++;
}

static void hold(struct entry *entry, struct inode *inode) {
  entry->inode = inode;
  if (inode && !inode->name) inode->name = entry;
}

static struct entry *add_cached(struct inode *folder, const char *name, size_t length,
                                struct inode *inode) {
  struct entry *entry = make(cache_new, folder, name, length);
  entry->is_cached = true;
  entry->is_early = !is_past_checkpoint;
  hold(entry, inode);
  *cached_end = entry;
  link_cached(entry);
  return entry;
}

static struct entry *add_for_run(struct inode *folder, const char *name, size_t length) {
  require_run();
  struct entry *entry = make(run_new, folder, name, length);
  entry->next_in_bucket = run_buckets[entry->hash % BUCKETS];
  JOURNAL_SET(run_buckets[entry->hash % BUCKETS], entry);
  return entry;
}

void entry_place_input(struct inode *folder, const char *name) {
  size_t length = string_length(name);
  input.folder = folder;
  input.name = add_cached(folder, name, length, &input_inode)->name;
}

// Compares numbers, since a bind mount shows one folder as two inodes.
const char *entry_input_name(const struct inode *folder) {
  bool is_home = input.folder && folder->st.st_ino == input.folder->st.st_ino &&
                 folder->st.st_dev == input.folder->st.st_dev;
  return is_home ? input.name : NULL;
}

// A target can invent names for ever, so each folder remembers only so many that are missing.
static struct entry *load(struct inode *folder, const char *name, size_t length, bool will_create) {
  const char *input_name = entry_input_name(folder);
  if (input_name && string_length(input_name) == length && words_equal(input_name, name, length))
    return add_cached(folder, name, length, &input_inode);
  struct disk_node *node = folder->disk;
  uint16_t *count = will_create ? &node->creations : &node->misses;
  bool is_full = *count >= (will_create ? CACHE_CREATIONS_PER_FOLDER : CACHE_MISSES_PER_FOLDER);
  if (is_full && disk_lacks(node, name, length)) return add_for_run(folder, name, length);
  char path[PATH_MAX];
  disk_child_path(path, node, name, length);
  // Every plain fork may write it again, and would then leave the checkpoint stale.
  if (!is_past_checkpoint && profile_says_written(path)) leave_for_run();
  struct inode *inode = disk_load(path);
  if (!inode && is_full) return add_for_run(folder, name, length);
  if (!inode) ++*count;
  return add_cached(folder, name, length, inode);
}

struct entry *entry_lookup(struct inode *folder, const char *name, size_t length,
                           bool will_create) {
  if (length > NAME_MAX) fail(folder->st.st_nlink ? ENAMETOOLONG : ENOENT);
  struct entry *entry = entry_find(folder, name, length);
  if (entry) return entry;
  return folder->disk ? load(folder, name, length, will_create) : add_for_run(folder, name, length);
}

void entry_reload(struct entry *entry) {
  char path[PATH_MAX];
  disk_child_path(path, entry->folder->disk, entry->name, entry->length);
  hold(entry, disk_load(path));
}

struct entry *entry_new_hidden(struct inode *folder, const char *name) {
  return make(run_new, folder, name, string_length(name));
}

// `changes` is the newest entry of the ring, and leads to the oldest.
static void add_change(struct entry *entry) {
  struct entry *newest = entry->folder->changes;
  JOURNAL_SET(entry->next_change, newest ? newest->next_change : entry);
  if (newest) newest->next_change = entry;
  entry->folder->changes = entry;
}

struct entry *entry_next_change(const struct inode *folder, const struct entry *entry) {
  if (entry == folder->changes) return NULL;
  return (entry ? entry : folder->changes)->next_change;
}

void entry_set(struct entry *entry, struct inode *inode) {
  struct inode *folder = entry->folder;
  inode_mark_modified(folder);
  tree_mark_changed();
  entry_note_use(entry, CONTROL_FILE_WRITTEN);
  if (!entry->next_change) add_change(entry);
  if (folder->mount->info.f_type == TMPFS_MAGIC)
    folder->st.st_size += (off_t)TMPFS_ENTRY_BYTES * (!!inode - !!entry->inode);
  JOURNAL_SET(entry->inode, inode);
  if (!inode) return;
  inode_mark_changed(inode);
  inode->name = entry;
}

void entry_flush(void) {
  words_clear(cached_buckets, sizeof cached_buckets);
  tree.cached_count = 0;
  cached_end = &tree.oldest;
  for (struct entry *entry = tree.oldest; entry && entry->is_early; entry = entry->next_cached)
    link_cached(entry);
  *cached_end = NULL;
}
