#include "tree/entry.h"

#include <linux/magic.h>

#include "base/bytes.h"

#include "core/quota.h"
#include "core/words.h"
#include "host.h"
#include "tree/listing.h"
#include "tree/mount.h"
#include "tree/profile.h"

enum { FIRST_SLOTS = 512, TMPFS_ENTRY_BYTES = 20 };

// Open addressing, so that growing it changes no entry. It is never more than half full.
struct table {
  struct entry **slots;
  size_t mask, count;
};

struct tree tree;

static struct entry *first_slots[2][FIRST_SLOTS];
static struct table cached = {first_slots[0], FIRST_SLOTS - 1, 0};
static struct table overlay = {first_slots[1], FIRST_SLOTS - 1, 0};  // Journalled.
static struct entry **cached_end = &tree.oldest;
static struct entry *input, *latest_news;
static bool is_input_there;

static uint32_t hash_of(const struct inode *folder, const char *name, size_t length) {
  return words_hash((uintptr_t)folder, name, length);
}

static inline struct entry *search(const struct table *table, uint32_t hash,
                                   const struct inode *folder, const char *name, size_t length) {
  for (size_t i = hash;; i++) {
    struct entry *entry = table->slots[i & table->mask];
    if (!entry || (entry->hash == hash && entry->folder == folder && entry->length == length &&
                   words_equal(entry->name, name, length)))
      return entry;
  }
}

struct entry *entry_find(const struct inode *folder, const char *name, size_t length) {
  uint32_t hash = hash_of(folder, name, length);
  struct entry *entry = search(&cached, hash, folder, name, length);
  return entry ? entry : search(&overlay, hash, folder, name, length);
}

static struct entry **free_slot(const struct table *table, const struct entry *entry) {
  size_t i = entry->hash;
  while (table->slots[i & table->mask]) i++;
  return &table->slots[i & table->mask];
}

static size_t table_bytes(const struct table *table) { return (table->mask + 1) * sizeof(void *); }

static struct table doubled(const struct table *table, allocator *new) {
  struct table larger = {new (2 * table_bytes(table)), 2 * table->mask + 1, table->count};
  for (size_t i = 0; i <= table->mask; i++)
    if (table->slots[i]) *free_slot(&larger, table->slots[i]) = table->slots[i];
  return larger;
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
  *free_slot(&cached, entry) = entry;
  cached_end = &entry->next_cached;
  tree.cached_count = ++cached.count;
}

static void hold(struct entry *entry, struct inode *inode) {
  entry->inode = entry->on_disk = inode;
  if (inode && !inode->name) inode->name = entry;
  if (inode && inode->disk && !inode->disk->name) inode->disk->name = entry;
}

static struct entry *add_cached(struct inode *folder, const char *name, size_t length,
                                struct inode *inode) {
  if (tree.cached_count - tree.early_count == QUOTA_NAMES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d names on the disk", QUOTA_NAMES);
  if (cached.count > cached.mask / 2) {
    struct table old = cached;
    cached = doubled(&old, memory_map);
    if (old.slots != first_slots[0]) host_unmap(old.slots, table_bytes(&old));
  }
  struct entry *entry = make(cache_new, folder, name, length);
  entry->is_cached = true;
  entry->is_early = !is_past_checkpoint;
  entry->folder_version = folder->disk->version;
  hold(entry, inode);
  *cached_end = entry;
  link_cached(entry);
  if (tree.has_mutator && !(inode && inode_is_folder(inode))) entry_announce(entry);
  return entry;
}

static struct entry *add_to_overlay(struct inode *folder, const char *name, size_t length) {
  // Start-up leaves room, or else every run might have to grow the table.
  if (overlay.count > overlay.mask / (is_past_checkpoint ? 2 : 4)) {
    journal_save(&overlay, sizeof overlay);
    overlay = doubled(&overlay, kept_new);
  }
  struct entry *entry = make(kept_new, folder, name, length);
  entry->is_early = !is_past_checkpoint;
  struct entry **slot = free_slot(&overlay, entry);
  JOURNAL_SET(overlay.count, overlay.count + 1);
  JOURNAL_SET(*slot, entry);
  return entry;
}

void entry_place_input(struct inode *folder, const char *name, bool is_there) {
  input = add_cached(folder, name, string_length(name), &input_inode);
  is_input_there = is_there;
  if (!is_there) input->inode = NULL;
}

// Compares numbers, since a bind mount shows one folder as two inodes.
static bool is_home_of_input(const struct inode *folder) {
  return input && folder->st.st_ino == input->folder->st.st_ino &&
         folder->st.st_dev == input->folder->st.st_dev;
}

const char *entry_input_name(const struct inode *folder) {
  return is_input_there && is_home_of_input(folder) ? input->name : NULL;
}

// A target can invent names for ever, so each folder remembers only so many that are missing.
static bool has_no_room_for_miss(const struct disk_node *folder, bool will_create) {
  if (!is_past_checkpoint) return false;
  return will_create ? folder->creations >= CACHE_CREATIONS_PER_FOLDER
                     : folder->misses >= CACHE_MISSES_PER_FOLDER;
}

static struct entry *load(struct inode *folder, const char *name, size_t length, bool will_create) {
  if (is_home_of_input(folder) && input->length == length &&
      words_equal(input->name, name, length)) {
    if (!is_input_there) require_input();
    return add_cached(folder, name, length, &input_inode);
  }
  struct disk_node *node = folder->disk;
  bool is_full = has_no_room_for_miss(node, will_create);
  if (is_full && !tree.has_mutator && listing_lacks(node, name, length))
    return add_to_overlay(folder, name, length);
  char path[PATH_MAX];
  disk_child_path(path, node, name, length);
  struct inode *inode = disk_load(path);

  if (!inode && is_full) return add_to_overlay(folder, name, length);
  if (!inode) ++*(will_create ? &node->creations : &node->misses);
  struct entry *entry = add_cached(folder, name, length, inode);
  // The stock server found the name free, and so must this repetition of its set-up.
  if (vfs_phase == VFS_SET_UP && will_create && inode && disk_is_made_by_set_up(inode->disk))
    entry_set(entry, NULL);
  return entry;
}

struct entry *entry_lookup(struct inode *folder, const char *name, size_t length,
                           bool will_create) {
  if (length > NAME_MAX) fail(folder->st.st_nlink ? ENAMETOOLONG : ENOENT);
  struct entry *entry = entry_find(folder, name, length);
  if (entry) return entry;
  return folder->disk ? load(folder, name, length, will_create)
                      : add_to_overlay(folder, name, length);
}

void entry_reload(struct entry *entry) {
  CHECK(!entry->next_change, "a reload would undo what start-up did to the name");
  char path[PATH_MAX];
  disk_child_path(path, entry->folder->disk, entry->name, entry->length);
  hold(entry, disk_load(path));
  entry->is_reloaded = true;
}

struct entry *entry_new_hidden(struct inode *folder, const char *name) {
  return make(kept_new, folder, name, string_length(name));
}

// `changes` is the newest entry of the ring, and leads to the oldest.
static void add_change(struct entry *entry) {
  struct entry *newest = entry->folder->changes;
  JOURNAL_SET(entry->next_change, newest ? newest->next_change : entry);
  if (newest) JOURNAL_SET(newest->next_change, entry);
  entry->folder->changes = entry;
}

struct entry *entry_next_change(const struct inode *folder, const struct entry *entry) {
  if (entry == folder->changes) return NULL;
  return (entry ? entry : folder->changes)->next_change;
}

void entry_set(struct entry *entry, struct inode *inode) {
  struct inode *folder = entry->folder;
  // What set-up puts in the input's place is the engine's to replace, or to write over.
  if (entry == input && vfs_phase == VFS_SET_UP) require_input();
  inode_mark_modified(folder);
  tree.is_changed = true;
  entry_note_use(entry, CONTROL_FILE_WRITTEN);
  if (!entry->next_change) add_change(entry);
  if (folder->mount->info.f_type == TMPFS_MAGIC)
    folder->st.st_size += (off_t)TMPFS_ENTRY_BYTES * (!!inode - !!entry->inode);
  JOURNAL_SET(entry->inode, inode);
  if (!inode) return;
  inode_mark_changed(inode);
  inode->name = entry;
}

void entry_announce(struct entry *entry) {
  if (entry->is_news) return;
  entry->is_news = true;
  entry->next_news = NULL;
  *(tree.news ? &latest_news->next_news : &tree.news) = entry;
  latest_news = entry;
}

void entry_ask(struct entry *entry) {
  if (!entry->is_cached || entry->next_change || entry->is_asked_at_start) return;
  if (!entry->inode || !inode_is_folder(entry->inode)) {
    char path[PATH_MAX];
    disk_child_path(path, entry->folder->disk, entry->name, entry->length);
    if (profile_says_restless(path)) require_input();
  }
  entry->is_asked_at_start = true;
}

void entry_pass_fork(void) {
  if (input) input->inode = &input_inode;
  is_input_there = true;
}

void entry_checkpoint(void) { tree.early_count = tree.cached_count; }

void entry_flush(void) {
  words_clear(cached.slots, table_bytes(&cached));
  cached.count = 0;
  cached_end = &tree.oldest;
  tree.news = NULL;
  for (struct entry *entry = tree.oldest; entry && entry->is_early; entry = entry->next_cached) {
    link_cached(entry);
    if (!entry->is_news) continue;
    entry->is_news = false;
    entry_announce(entry);
  }
  *cached_end = NULL;
}
