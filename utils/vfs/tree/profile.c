#include "tree/profile.h"

#include "base/bytes.h"
#include "base/text.h"
#include "tree/disk.h"
#include "tree/entry.h"

static struct control_observations *profile;

static struct control_file *find_in_profile(const char *path) {
  size_t count = min_size(profile->file_count, CONTROL_FILES);
  for (size_t i = 0; i < count; i++)
    if (string_equal(profile->files[i].path, path)) return &profile->files[i];
  return NULL;
}

bool profile_says_written(const char *path) {
  const struct control_file *file = profile ? find_in_profile(path) : NULL;
  return file && file->kind == CONTROL_FILE_WRITTEN;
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
  uint32_t count = profile->file_count;
  struct control_file *file = find_in_profile(path);
  if (file && file->kind == CONTROL_FILE_WRITTEN) return;
  if (!file && count >= CONTROL_FILES) return;
  if (!file) {
    file = &profile->files[count++];
    text_format(file->path, sizeof file->path, "%s", path);
  }
  file->kind = kind_of(entry);
  file->bytes = entry->inode ? entry->inode->st.st_size : 0;
  profile->file_count = count;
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
