#include "files/folder.h"

#include <dirent.h>
#include <linux/magic.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/listing.h"
#include "tree/mount.h"
#include "tree/proc.h"

struct item {
  const char *name;
  ino_t number;
  unsigned char type;
};

// The names that a folder held when reading began. The file's offset is an index into them.
struct catalog {
  size_t count, capacity;
  bool is_early;
  struct item items[];
};

static size_t catalog_bytes(size_t capacity) {
  return sizeof(struct catalog) + capacity * sizeof(struct item);
}

static struct item item_of(const char *name, const struct inode *inode) {
  return (struct item){name, inode->st.st_ino, IFTODT(inode->st.st_mode)};
}

static void add_inode(struct catalog *catalog, const char *name, const struct inode *inode) {
  catalog->items[catalog->count++] = item_of(name, inode);
}

// NULL unless the overlay has changed the name.
static const struct entry *find_change(const struct inode *folder, const char *name) {
  const struct entry *entry =
      folder->changes ? entry_find(folder, name, string_length(name)) : NULL;
  return entry && entry->next_change ? entry : NULL;
}

static void add_records(struct catalog *catalog, const struct inode *folder,
                        const struct listing *listing) {
  const char *input_name = entry_input_name(folder);
  bool lacks_input = input_name && !find_change(folder, input_name);
  for (const struct dirent64 *record = NULL; (record = listing_next(listing, record));) {
    if (find_change(folder, record->d_name)) continue;
    if (lacks_input && string_equal(record->d_name, input_name)) {
      add_inode(catalog, input_name, &input_inode);
      lacks_input = false;
    } else {
      catalog->items[catalog->count++] =
          (struct item){record->d_name, record->d_ino, record->d_type};
    }
  }
  if (lacks_input) add_inode(catalog, input_name, &input_inode);
}

static struct catalog *new_catalog(size_t capacity) {
  struct catalog *catalog = kept_allocate(catalog_bytes(capacity));
  catalog->count = 0;
  catalog->capacity = capacity;
  catalog->is_early = !is_past_checkpoint;
  return catalog;
}

static void add_dots(struct catalog *catalog, const struct inode *folder) {
  add_inode(catalog, ".", folder);
  add_inode(catalog, "..", folder->name->folder);
}

static struct catalog *list_descriptors(const struct inode *folder) {
  struct catalog *catalog = new_catalog(2 + descriptors.capacity);
  add_dots(catalog, folder);
  for (int fd = 0; (size_t)fd < descriptors.capacity; fd++) {
    if (!descriptor_find(fd)) continue;
    char *name = kept_allocate(sizeof "65535");
    text_format(name, sizeof "65535", "%d", fd);
    catalog->items[catalog->count++] = (struct item){name, folder->st.st_ino + 1 + fd, DT_LNK};
  }
  return catalog;
}

static struct catalog *list_threads(const struct inode *folder) {
  enum { NUMBER_BYTES = sizeof "2147483647" };
  size_t capacity = 2;
  for (int id = 0; (id = host_next_thread(id));) capacity++;
  struct catalog *catalog = new_catalog(capacity);
  add_dots(catalog, folder);
  for (int id = 0; (id = host_next_thread(id));) {
    char *name = kept_allocate(NUMBER_BYTES);
    text_format(name, NUMBER_BYTES, "%d", id);
    catalog->items[catalog->count++] = (struct item){name, id, DT_DIR};
  }
  return catalog;
}

static const struct listing *real_names(const struct inode *folder) {
  struct disk_node *node = folder->disk;
  disk_note_read(node);
  if (tree.has_mutator && folder->name && folder->name->is_cached) entry_announce(folder->name);
  if (!listing_of(node)) bail(WHY_FILE, "cannot list %s", node->path);
  if (!is_past_checkpoint) node->early_listing = node->listing;
  return node->listing;
}

static struct catalog *list_folder(struct inode *folder) {
  if (proc_is_own(folder, "fd")) return list_descriptors(folder);
  if (proc_is_own(folder, "task")) return list_threads(folder);
  if (proc_thread_of(folder)) bail(WHY_SELF_VIEW, "the run lists a thread's folder in /proc");
  if (folder->mount->info.f_type == PROC_SUPER_MAGIC)
    bail(WHY_SELF_VIEW, "the run lists %s", folder->disk->path);
  const struct listing *listing = folder->disk ? real_names(folder) : NULL;
  size_t capacity = 3 + (listing ? listing->bytes / offsetof(struct dirent64, d_name) : 0);
  for (struct entry *entry = NULL; (entry = entry_next_change(folder, entry));) capacity++;
  struct catalog *catalog = new_catalog(capacity);
  if (listing)
    add_records(catalog, folder, listing);
  else
    add_dots(catalog, folder);
  for (struct entry *entry = NULL; (entry = entry_next_change(folder, entry));)
    if (entry->inode) add_inode(catalog, entry->name, entry->inode);
  return catalog;
}

static void free_catalog(struct catalog *catalog) {
  if (catalog && !(catalog->is_early && is_past_checkpoint))
    run_free(catalog, catalog_bytes(catalog->capacity));
}

bool folder_is_empty(struct inode *folder) {
  struct catalog *catalog = list_folder(folder);
  bool is_empty = catalog->count <= 2;
  free_catalog(catalog);
  return is_empty;
}

long folder_read_records(struct file *file, long buffer, size_t capacity) {
  if (!file->inode->st.st_nlink) return -ENOENT;
  file_touch(file);
  if (!file->catalog) file->catalog = list_folder(file->inode);
  size_t done = 0;
  for (; (size_t)file->offset < file->catalog->count; file->offset++) {
    struct item item = file->catalog->items[file->offset];
    const struct entry *change = find_change(file->inode, item.name);
    if (change && !change->inode) continue;
    if (change) item = item_of(item.name, change->inode);
    size_t length = string_length(item.name);
    size_t filled = offsetof(struct dirent64, d_name) + length + 1;
    struct dirent64 record;
    record.d_ino = item.number;
    record.d_off = file->offset + 1;
    record.d_reclen = round_up(filled, 8);
    record.d_type = item.type;
    if (record.d_reclen > capacity - done) return done ? (long)done : -EINVAL;
    bytes_copy(record.d_name, item.name, length + 1);
    if (host_copy((char *)buffer + done, &record, filled)) return io_faulted(done);
    done += record.d_reclen;
  }
  return (long)done;
}

static long folder_read(struct file *file, struct io *io) {
  (void)file, (void)io;
  return -EISDIR;
}

static void folder_release(struct file *file) {
  free_catalog(file->catalog);
  file->catalog = NULL;
}

static long folder_seek(struct file *file, off_t offset, int whence) {
  if (whence == SEEK_CUR && !offset) return file->offset;
  if (whence != SEEK_SET) bail(WHY_FILE, "the run seeks in a folder, where file systems differ");
  if (offset < 0) return -EINVAL;
  file_set_offset(file, offset);
  if (!offset) folder_release(file);
  return offset;
}

const struct file_kind folder_kind = {
    .read = folder_read, .seek = folder_seek, .release = folder_release};
