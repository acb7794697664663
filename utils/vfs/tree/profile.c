#include "tree/profile.h"

#include "base/bytes.h"
#include "base/text.h"
#include "tree/disk.h"
#include "tree/entry.h"

static struct control_observations *profile;

static size_t known_files(void) { return min_size(profile->file_count, CONTROL_FILES); }

// Returns known_files() for a path that the profile lacks.
static size_t index_in_profile(const char *path) {
  size_t index = 0;
  while (index < known_files() && !string_equal(profile->files[index].path, path)) index++;
  return index;
}

static bool is_written(size_t index) {
  return index < known_files() && profile->files[index].kind == CONTROL_FILE_WRITTEN;
}

bool profile_says_written(const char *path) {
  return profile && is_written(index_in_profile(path));
}

static enum control_file_kind kind_of(const struct entry *entry) {
  if (entry->uses >> CONTROL_FILE_WRITTEN & 1) return CONTROL_FILE_WRITTEN;
  if (entry->uses >> CONTROL_FILE_KERNEL & 1) return CONTROL_FILE_KERNEL;
  return entry->inode ? CONTROL_FILE_CACHED : CONTROL_FILE_MISSING;
}

static void describe(const struct entry *entry) {
  char path[PATH_MAX];
  disk_child_path(path, entry->folder->disk, entry->name, entry->length);
  path[CONTROL_NAME_BYTES - 1] = '\0';
  size_t index = index_in_profile(path);
  if (index >= CONTROL_FILES || is_written(index)) return;
  struct control_file *file = &profile->files[index];
  bool is_new = index == known_files();
  if (is_new) text_format(file->path, sizeof file->path, "%s", path);
  file->kind = kind_of(entry);
  file->bytes = entry->inode ? entry->inode->st.st_size : 0;
  if (is_new) profile->file_count = index + 1;
}

void profile_update(struct control_observations *observations) {
  profile = observations;
  if (!tree.has_news) return;
  tree.has_news = false;
  for (struct entry *entry = tree.oldest; entry; entry = entry->next_cached) {
    if (entry->uses && !entry->is_described && entry->inode != &input_inode) describe(entry);
    entry->is_described = true;
  }
}
