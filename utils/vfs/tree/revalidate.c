// Each pass looks at the watched names, and at the next few of the others, so that its cost does
// not depend on how much the target has read. A name is watched if the target writes it, if it has
// changed before, or if a mutator might write it.
//
// What follows from a change depends on what start-up had to do with the file:
//
// - Nothing: the cache takes over the new state.
// - It wrote the file, as every plain fork will again (a pid file, a log). The checkpoint keeps its
//   own version. It is stale only if start-up asked whether the name is free, and the answer is
//   now another.
// - It depends on the file: the checkpoint is stale. If that happens to one young checkpoint after
//   another, later start-ups end before the file, as they do before the input.

#include "tree/revalidate.h"

#include "base/bytes.h"
#include "base/text.h"
#include "core/clock.h"
#include "core/quota.h"
#include "core/words.h"
#include "tree/entry.h"
#include "tree/listing.h"
#include "tree/mount.h"
#include "tree/path.h"
#include "tree/profile.h"

enum {
  LEAST_NAMES_PER_PASS = 64,
  MOST_PASSES_PER_LAP = 64,
  PAGES_PER_FILE = 2,
  PAGES_PER_WATCHED_FILE = 16,
  CHECKS_PER_COMPARISON = 8,
  SHARE_MILLISECONDS =
      20,  // With a mutator there is a pass for each run, and most skip the others.
  OLD_FILES_WATCHED = 32,
  OLD_SECONDS = 3600,
  YOUNG_RUNS = 1000,
};

enum change { UNCHANGED, REWRITTEN, REPLACED, APPEARED };

static char campaign_folder[PATH_MAX];
static char changed_path[PATH_MAX];
static struct vfs_changes changes;
static struct entry *watched, *next_in_lap;
static size_t old_files_watched;
static uint32_t pass;
static uint64_t runs;
static int64_t time_of_share;
static bool needs_flush;
static size_t replacements;  // Each leaves an inode behind in the cache's memory.

void revalidate_start(const struct inode *output_folder) {
  if (output_folder) path_spell(campaign_folder, output_folder->name);
}

static void watch(struct entry *entry) {
  if (entry->is_watched) return;
  entry->is_watched = true;
  entry->next_watched = watched;
  watched = entry;
}

static long reload_early_names(const struct call *unused) {
  (void)unused;
  for (struct entry *entry = tree.oldest; entry; entry = entry->next_cached)
    if (entry->is_reloaded) entry->inode = entry->on_disk = NULL;
  for (struct entry *entry = tree.oldest; entry; entry = entry->next_cached)
    if (entry->is_reloaded) entry_reload(entry);
  return 0;
}

static void flush(void) {
  for (struct entry **link = &watched; *link;)
    if ((*link)->is_early)
      link = &(*link)->next_watched;
    else
      *link = (*link)->next_watched;
  next_in_lap = NULL;
  entry_flush();
  disk_flush();
  path_forget();
  cache_release();
  if (outcome_of(reload_early_names, NULL)) changes.checkpoint_is_stale = true;
  replacements = old_files_watched = 0;
  needs_flush = false;
}

void revalidate_end_run(void) {
  runs++;
  if (tree.cached_count - tree.early_count > CACHE_NAMES) flush();
}

static bool is_below(const char *path, const char *folder) {
  const char *rest = *folder ? string_after(path, folder) : NULL;
  return rest && (*rest == '/' || !*rest);
}

static bool is_on_disk(const struct entry *entry) {
  return entry->on_disk != &input_inode && !entry->folder->mount->is_live && !entry->is_disowned;
}

static bool is_installed(const char *path) {
  static const char *const folders[] = {"/usr", "/lib", "/lib64", "/bin", "/etc", "/opt", "/nix"};
  for (size_t i = 0; i < COUNT_OF(folders); i++)
    if (is_below(path, folders[i])) return true;
  return false;
}

// Each costs a system call before every run, and an interpreter reads thousands of installed files.
static bool may_be_a_companion(const struct entry *entry) {
  const struct disk_node *node = (entry->on_disk ? entry->on_disk : entry->folder)->disk;
  if (S_ISCHR(node->stamp.mode)) return false;
  if (disk_age(node) < OLD_SECONDS * NS_PER_SECOND) return true;
  return !is_installed(node->path) && old_files_watched++ < OLD_FILES_WATCHED;
}

// Reading a file anew costs less than comparing it before every run.
static void read_through(struct disk_node *node) {
  if (node->is_read_at_start || node->is_retired || !S_ISREG(node->stamp.mode)) return;
  disk_forget(node);
  node->is_volatile = true;
}

static long take_news(const struct call *unused) {
  (void)unused;
  while (tree.news) {
    struct entry *entry = tree.news;
    tree.news = entry->next_news;
    entry->is_news = false;
    if (is_on_disk(entry) && !entry->is_watched &&
        (entry_is_written(entry) || (tree.has_mutator && may_be_a_companion(entry))))
      watch(entry);
    if (tree.has_mutator && entry->is_watched && entry->on_disk) read_through(entry->on_disk->disk);
    profile_describe(entry);
  }
  return 0;
}

void revalidate_take_news(void) {
  if (tree.news) outcome_of(take_news, NULL);
}

bool revalidate_is_urgent(void) {
  return changes.checkpoint_is_stale || disk_lost_file ||
         (tree.has_mutator && (watched || tree.news));
}

// Returns false if the disk has something else there now.
static bool refresh_folder(struct disk_node *node) {
  if (node->checked_pass == pass) return true;
  struct statx now = {0};
  if (disk_examine(node->path, &now) || !disk_is_same_file(node, &now)) return false;
  node->checked_pass = pass;
  if (node->is_settled && disk_is_same_version(node, &now)) return true;
  node->version++;
  disk_forget(node);
  disk_refresh(node, &now);
  return true;
}

static enum change examine_missing(struct entry *entry, char *path, struct statx *now) {
  struct disk_node *folder = entry->folder->disk;
  if (refresh_folder(folder) && entry->folder_version == folder->version) return UNCHANGED;
  entry->folder_version = folder->version;
  disk_child_path(path, folder, entry->name, entry->length);
  return disk_examine(path, now) ? UNCHANGED : APPEARED;
}

// Comparing takes three more system calls, so among many files each has its turn only now and then.
static size_t pages_to_compare(const struct entry *entry, struct disk_node *node) {
  if (!node->is_settled) return SIZE_MAX;
  if (entry->is_watched) return PAGES_PER_WATCHED_FILE;
  bool is_one_of_many = tree.cached_count > LEAST_NAMES_PER_PASS;
  return is_one_of_many && (entry->hash + node->checks++) % CHECKS_PER_COMPARISON ? 0
                                                                                  : PAGES_PER_FILE;
}

// Fills in `path` unless nothing has changed.
static enum change examine(struct entry *entry, char *path, struct statx *now) {
  if (!entry->on_disk) return examine_missing(entry, path, now);
  struct disk_node *node = entry->on_disk->disk;
  disk_child_path(path, entry->folder->disk, entry->name, entry->length);
  if (S_ISDIR(node->stamp.mode)) return refresh_folder(node) ? UNCHANGED : REPLACED;
  if (disk_examine(path, now) || !disk_is_same_file(node, now)) return REPLACED;
  bool is_same = disk_is_same_version(node, now);
  if (S_ISLNK(node->stamp.mode)) return is_same ? UNCHANGED : REPLACED;
  if (!S_ISREG(node->stamp.mode)) return UNCHANGED;
  if (!is_same || disk_pages_differ(node, pages_to_compare(entry, node))) return REWRITTEN;
  if (!node->is_settled) disk_refresh(node, now);
  return UNCHANGED;
}

static bool is_expected_to_change(const struct entry *entry, const char *path) {
  return tree.has_mutator || entry_is_written(entry) || is_below(path, campaign_folder) ||
         profile_says_written(path);
}

static bool start_up_depends_on(const struct entry *entry, enum change change) {
  const struct disk_node *node = entry->on_disk ? entry->on_disk->disk : NULL;
  if (node && node->is_early && (S_ISDIR(node->stamp.mode) || entry->on_disk->content.backing))
    return true;
  if (node && node->is_read_at_start) return true;
  // The size and times of a file that the target writes differ from one plain fork to the next.
  if (change == REWRITTEN) return entry->is_asked_at_start && tree.has_mutator;
  return entry->is_asked_at_start || (node && node->is_open_at_start);
}

static void blame(const struct entry *entry) {
  changes.checkpoint_is_stale = true;
  profile_blame(entry, runs < YOUNG_RUNS);
}

static void take_over(struct entry *entry, enum change change, const struct statx *now) {
  struct inode *old = entry->on_disk;
  watch(entry);
  if (change == REWRITTEN) {
    disk_forget(old->disk);
    disk_refresh(old->disk, now);
    old->disk->is_volatile = true;
    return;
  }
  if (old) disk_retire(old->disk);
  if ((old && inode_is_folder(old)) || ++replacements > CACHE_REPLACEMENTS) needs_flush = true;
  entry_reload(entry);
  path_forget();
}

static bool is_written_early(const struct entry *entry) {
  const struct inode *inode = entry->on_disk;
  // A folder counts as changed as soon as a name in it is.
  return entry->next_change || (inode && inode->disk->is_changed_early &&
                                (!inode_is_folder(inode) || entry_is_written(entry)));
}

// The checkpoint keeps its own version. From now on it only matters whether the name is free.
static void disown(struct entry *entry) {
  entry->is_disowned = true;
  // A run that reads it would miss what a mutator has put there.
  if (tree.has_mutator && entry->inode && inode_is_regular(entry->inode))
    entry->inode->is_doubtful = true;
  if (entry->on_disk && !inode_is_folder(entry->on_disk)) disk_retire(entry->on_disk->disk);
}

static void check_disowned(const struct entry *entry) {
  if (!entry->is_asked_at_start) return;
  char path[PATH_MAX];
  struct statx now;
  disk_child_path(path, entry->folder->disk, entry->name, entry->length);
  bool exists = disk_examine(path, &now) == 0;
  // The first plain fork makes the files that all later ones find, which is nobody's fault.
  if (exists && !entry->on_disk) changes.checkpoint_is_stale = true;
  if (!exists && entry->on_disk) blame(entry);
}

static void follow_change(struct entry *entry, enum change change, const char *path,
                          const struct statx *now) {
  if (is_written_early(entry)) {
    disown(entry);
    check_disowned(entry);
    return;
  }
  bool is_expected = is_expected_to_change(entry, path);
  if (!is_expected && entry->uses && !changes.read_only_path) {
    text_format(changed_path, sizeof changed_path, "%s", path);
    changes.read_only_path = changed_path;
  }
  bool is_early = entry->is_early || (entry->on_disk && entry->on_disk->disk->is_early);
  if (is_early && (!is_expected || start_up_depends_on(entry, change)))
    blame(entry);
  else
    take_over(entry, change, now);
}

// Leaves out the names that the target writes, and does not depend on the order.
static uint64_t hash_of_names(const struct inode *folder, const struct listing *listing) {
  const char *input_name = entry_input_name(folder);
  uint64_t sum = 0;
  for (const struct dirent64 *record = NULL; (record = listing_next(listing, record));) {
    size_t length = string_length(record->d_name);
    const struct entry *entry = entry_find(folder, record->d_name, length);
    if (entry && entry_is_written(entry)) continue;
    if (!input_name || !string_equal(record->d_name, input_name))
      sum += bytes_hash(record->d_name, length);
  }
  return sum;
}

static bool has_other_names(struct inode *folder) {
  struct disk_node *node = folder->disk;
  if (!node->is_read_at_start || !node->early_listing || node->compared_version == node->version)
    return false;
  node->compared_version = node->version;
  const struct listing *now = listing_of(node);
  return !now || hash_of_names(folder, now) != hash_of_names(folder, node->early_listing);
}

static void check(struct entry *entry) {
  if (changes.checkpoint_is_stale) return;
  if (entry->is_disowned) check_disowned(entry);
  if (!is_on_disk(entry)) return;
  char path[PATH_MAX];
  struct statx now;
  enum change change = examine(entry, path, &now);
  if (change != UNCHANGED)
    follow_change(entry, change, path, &now);
  else if (entry->on_disk && inode_is_folder(entry->on_disk) && has_other_names(entry->on_disk))
    blame(entry);
}

static void check_share(void) {
  if (!refresh_folder(tree.real_root->disk) || has_other_names(tree.real_root))
    changes.checkpoint_is_stale = true;
  size_t share = max_size(LEAST_NAMES_PER_PASS, tree.cached_count / MOST_PASSES_PER_LAP);
  for (size_t left = min_size(share, tree.cached_count); left; left--) {
    if (!next_in_lap) next_in_lap = tree.oldest;
    if (!next_in_lap->is_watched) check(next_in_lap);
    next_in_lap = next_in_lap->next_cached;
  }
}

static long check_due(const struct call *unused) {
  take_news(unused);
  if (disk_lost_file && !changes.checkpoint_is_stale) blame(disk_lost_file->name);
  for (struct entry *entry = watched; entry; entry = entry->next_watched) check(entry);
  if (tree.has_mutator) {
    int64_t now = timespec_to_ns(clock_real());
    if (now >= time_of_share && now - time_of_share < SHARE_MILLISECONDS * NS_PER_MS) return 0;
    time_of_share = now;
  }
  check_share();
  return 0;
}

struct vfs_changes revalidate_cache(void) {
  changes.read_only_path = NULL;
  pass++;
  // If the disk changes under the check itself, only a fresh start is safe.
  if (outcome_of(check_due, NULL) != 0) changes.checkpoint_is_stale = true;
  if (needs_flush) flush();
  return changes;
}
