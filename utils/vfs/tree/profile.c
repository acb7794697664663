#include "tree/profile.h"

#include "base/bytes.h"
#include "base/text.h"
#include "core/words.h"
#include "tree/disk.h"

// One quick change is no habit: the first plain fork makes the files that all later ones find.
enum { RESTLESS_CHANGES = 2 };

static struct control_observations *profile;

void profile_attach(struct control_observations *observations) { profile = observations; }

static size_t known_files(void) {
  return profile ? min_size(profile->file_count, CONTROL_FILES) : 0;
}

// The profile keeps only the start of a long path.
static struct control_file *find(const char *path) {
  size_t length = min_size(string_length(path), CONTROL_NAME_BYTES - 1);
  for (size_t i = 0; i < known_files(); i++) {
    struct control_file *file = &profile->files[i];
    if (!file->path[length] && words_tail(file->path, length) == words_tail(path, length) &&
        words_equal(file->path, path, length))
      return file;
  }
  return NULL;
}

bool profile_says_written(const char *path) {
  const struct control_file *file = find(path);
  return file && file->kind == CONTROL_FILE_WRITTEN;
}

bool profile_says_restless(const char *path) {
  const struct control_file *file = find(path);
  return file && file->quick_changes >= RESTLESS_CHANGES;
}

static enum control_file_kind kind_of(const struct entry *entry) {
  if (entry_is_written(entry)) return CONTROL_FILE_WRITTEN;
  if (entry->uses >> CONTROL_FILE_KERNEL & 1) return CONTROL_FILE_KERNEL;
  return entry->inode ? CONTROL_FILE_CACHED : CONTROL_FILE_MISSING;
}

// In a full list, a file that later workers must know of takes the place of one that they need not.
static struct control_file *free_place(bool is_needed, bool is_blamed) {
  if (known_files() < CONTROL_FILES) return &profile->files[known_files()];
  for (size_t i = CONTROL_FILES; is_needed && i--;) {
    struct control_file *file = &profile->files[i];
    if (!file->quick_changes && (is_blamed || file->kind != CONTROL_FILE_WRITTEN)) return file;
  }
  return NULL;
}

static struct control_file *record(const struct entry *entry, bool is_blamed) {
  bool is_needed = is_blamed || entry_is_written(entry);
  if (!profile || (known_files() == CONTROL_FILES && !is_needed)) return NULL;
  char path[PATH_MAX];
  disk_child_path(path, entry->folder->disk, entry->name, entry->length);
  struct control_file *file = find(path);
  if (file && file->kind == CONTROL_FILE_WRITTEN) return file;
  if (!file) {
    if (!(file = free_place(is_needed, is_blamed))) return NULL;
    text_format(file->path, sizeof file->path, "%s", path);
    file->quick_changes = 0;
  }
  file->kind = kind_of(entry);
  file->bytes = entry->inode ? entry->inode->st.st_size : 0;
  if (file == &profile->files[known_files()]) profile->file_count++;
  return file;
}

void profile_describe(const struct entry *entry) {
  if (entry->uses && entry->on_disk != &input_inode) record(entry, false);
}

void profile_blame(const struct entry *entry, bool is_soon) {
  struct control_file *file = record(entry, true);
  if (file) file->quick_changes = is_soon ? file->quick_changes + 1 : 0;
}
