// Names in folders: the cache of the disk's, and the overlay of changes to them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "control.h"
#include "tree/inode.h"

struct entry {
  struct inode *folder;
  struct inode *inode;        // NULL if the name is free. Journalled.
  struct entry *next_change;  // In `folder->changes`, a ring; NULL while unchanged. Journalled.
  // These are for cached entries.
  struct inode *on_disk;      // What `inode` is unless start-up or the run has changed the name.
  struct entry *next_cached;  // In order of age, so a folder comes before what it holds.
  struct entry *next_news;    // In `tree.news`, while `is_news`.
  struct entry *next_watched;
  uint32_t folder_version;  // At which the name was last seen to be missing.
  uint32_t hash;
  uint16_t length;
  uint8_t uses;                // A bit for each enum control_file_kind that any run has shown.
  bool is_news : 1;            // It is newly used, and nobody has taken note.
  bool is_reloaded : 1;        // It may be older than its inode.
  bool is_cached : 1;          // Otherwise it ends with the run, or is of a folder in the overlay.
  bool is_early : 1;           // Made before the checkpoint.
  bool is_asked_at_start : 1;  // Start-up has learnt what the disk has there.
  bool is_watched : 1;         // Every revalidation looks at it.
  bool is_disowned : 1;        // Start-up wrote it, and plain forks have since.
  char name[];
};

struct tree {
  struct inode *real_root;
  struct inode *root, *cwd;  // Journalled.
  struct entry *oldest, *news;
  size_t cached_count, early_count;
  bool is_changed;  // A name, a permission, the user or the root, since the phase or run began.
  bool has_mutator;
};

extern struct tree tree;

// Makes `name` in `folder` the input, whatever the disk has there. Unless `is_there`, the name is
// free until the stock fork.
void entry_place_input(struct inode *folder, const char *name, bool is_there);

// The input's name if `folder` is its original folder and it is there by now, or NULL.
const char *entry_input_name(const struct inode *folder);

// Returns NULL unless the name has been looked up.
struct entry *entry_find(const struct inode *folder, const char *name, size_t length);

// Finds or makes the entry, also for a name that is free.
struct entry *entry_lookup(struct inode *folder, const char *name, size_t length, bool will_create);

// Puts what the disk holds now in a cached entry that start-up has not changed.
void entry_reload(struct entry *entry);

// A name that no lookup finds, for the /proc link of a file from O_TMPFILE.
struct entry *entry_new_hidden(struct inode *folder, const char *name);

// Points the name at `inode` or at nothing, in the overlay. Leaves link counts to the caller.
void entry_set(struct entry *entry, struct inode *inode);

// The changed entry after `entry`, the first after NULL, and NULL after the last.
struct entry *entry_next_change(const struct inode *folder, const struct entry *entry);

void entry_announce(struct entry *entry);

// Start-up is about to learn what the disk has at this name.
void entry_ask(struct entry *entry);

static inline bool entry_is_written(const struct entry *entry) {
  return entry->uses >> CONTROL_FILE_WRITTEN & 1;
}

static inline void entry_note_use(struct entry *entry, enum control_file_kind kind) {
  if (!entry || entry->uses >> kind & 1 || !entry->is_cached) return;
  entry->uses |= 1 << kind;
  entry_announce(entry);
}

void entry_pass_fork(void);
void entry_checkpoint(void);

// Drops every entry cached since the checkpoint, ahead of cache_release.
void entry_flush(void);
