#include "tree/leftover.h"

#include "tree/disk.h"

// A mutator may make such a file for each input, and then the runs must not all bail.
enum { FREE_BAILS = 8, RUNS_PER_BAIL = 64 };

static struct entry *removed;  // Journalled.
static uint64_t runs, bails;

void leftover_note_change(struct entry *entry, const struct inode *replacement) {
  const struct inode *old = entry->inode;
  if (replacement && entry == removed) JOURNAL_SET(removed, NULL);
  if (!replacement && vfs_phase != VFS_SET_UP && old && old->disk && old == entry->on_disk &&
      !old->disk->is_left_to_a_fork && disk_is_written_since_set_up(old->disk))
    JOURNAL_SET(removed, entry);
}

long leftover_check(const struct call *unused) {
  (void)unused;
  runs++;
  if (!removed || bails >= FREE_BAILS + runs / RUNS_PER_BAIL) return 0;
  struct disk_node *node = removed->on_disk->disk;
  if (node->is_left_to_a_fork) return 0;
  node->is_left_to_a_fork = true;
  bails++;
  bail(WHY_OUTSIDE, "the run removes %s, which an earlier process left", node->path);
}
