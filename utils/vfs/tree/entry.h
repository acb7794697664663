// Names in folders: the cache of the disk's, and the overlay of a run's changes to them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "control.h"
#include "tree/inode.h"

struct entry {
  struct entry *next_in_bucket;
  struct entry *next_cached;  // In order of age, so a folder comes before what it holds.
  struct inode *folder;
  struct inode *inode;        // NULL if the name is free. Journalled.
  struct entry *next_change;  // In `folder->changes`, a ring; NULL while unchanged. Journalled.
  uint32_t hash;
  uint16_t length;
  uint8_t uses;           // A bit for each enum control_file_kind that any run has shown.
  bool is_described : 1;  // vfs_describe knows `uses`.
  bool is_cached : 1;     // Otherwise it ends with the run.
  bool is_early : 1;      // Looked up before the checkpoint.
  char name[];
};

struct tree {
  struct inode *root;
  struct inode *cwd;    // Journalled.
  uint64_t is_changed;  // This run has changed a name or a permission. Journalled.
  struct entry *oldest;
  size_t cached_count;
  bool has_news;  // Some entry is not described.
};

extern struct tree tree;

// Makes `name` in `folder` the input, whatever the disk has there.
void entry_place_input(struct inode *folder, const char *name);

// The input's name if `folder` is its original folder, or NULL.
const char *entry_input_name(const struct inode *folder);

// Returns NULL unless the name has been looked up.
struct entry *entry_find(const struct inode *folder, const char *name, size_t length);

// Finds or makes the entry, also for a name that is free.
struct entry *entry_lookup(struct inode *folder, const char *name, size_t length, bool will_create);

// Puts what the disk holds now in a cached entry.
void entry_reload(struct entry *entry);

// A name that no lookup finds, for the /proc link of a file from O_TMPFILE.
struct entry *entry_new_hidden(struct inode *folder, const char *name);

// Points the name at `inode` or at nothing, for this run. Leaves link counts to the caller.
void entry_set(struct entry *entry, struct inode *inode);

// The changed entry after `entry`, the first after NULL, and NULL after the last.
struct entry *entry_next_change(const struct inode *folder, const struct entry *entry);

static inline void entry_note_use(struct entry *entry, enum control_file_kind kind) {
  if (!entry || entry->uses >> kind & 1 || !entry->is_cached) return;
  entry->uses |= 1 << kind;
  entry->is_described = false;
  tree.has_news = true;
}

static inline void tree_mark_changed(void) {
  if (!tree.is_changed) JOURNAL_SET(tree.is_changed, true);
}

// Drops every entry cached since the checkpoint, ahead of cache_release.
void entry_flush(void);
