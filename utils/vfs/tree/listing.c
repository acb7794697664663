#include "tree/listing.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "host.h"
#include "tree/mount.h"

enum { SMALL_FOLDER_BYTES = 64 << 10, FIRST_LISTING_BYTES = 8 << 10 };

const struct dirent64 *listing_next(const struct listing *listing, const struct dirent64 *record) {
  const char *next = record ? (const char *)record + record->d_reclen : listing->records;
  return next < listing->records + listing->bytes ? (const struct dirent64 *)next : NULL;
}

static size_t filter_bit(const char *name, size_t length) {
  return words_hash(0, name, length) % (8 * sizeof((struct listing *)NULL)->filter);
}

// Returns false if the records do not fit, or cannot be read.
static bool read_records(struct listing *listing, long fd) {
  kernel(SYS_lseek, fd, 0, SEEK_SET);
  for (;;) {
    size_t room = listing->mapped_bytes - sizeof *listing - listing->bytes;
    if (room < sizeof(struct dirent64)) return false;
    long got = kernel(SYS_getdents64, fd, listing->records + listing->bytes, room);
    if (got <= 0) return got == 0;
    listing->bytes += got;
  }
}

static struct listing *read_listing(long fd) {
  for (size_t bytes = FIRST_LISTING_BYTES; bytes <= QUOTA_LISTING_BYTES; bytes *= 2) {
    struct listing *listing = host_map(bytes);
    if (!listing) break;
    listing->mapped_bytes = bytes;
    if (read_records(listing, fd)) return listing;
    host_unmap(listing, bytes);
  }
  return NULL;
}

struct listing *listing_of(struct disk_node *folder) {
  if (folder->listing) return folder->listing;
  long fd = kernel(SYS_open, folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return NULL;
  struct listing *listing = read_listing(fd);
  kernel(SYS_close, fd);
  if (!listing) return NULL;
  for (const struct dirent64 *record = NULL; (record = listing_next(listing, record));) {
    size_t bit = filter_bit(record->d_name, string_length(record->d_name));
    listing->filter[bit / 64] |= 1UL << bit % 64;
  }
  return folder->listing = listing;
}

bool listing_lacks(struct disk_node *folder, const char *name, size_t length) {
  if (folder->bytes > SMALL_FOLDER_BYTES || folder->inode->mount->is_live) return false;
  const struct listing *listing = listing_of(folder);
  size_t bit = filter_bit(name, length);
  return listing && !(listing->filter[bit / 64] >> bit % 64 & 1);
}

void listing_forget(struct disk_node *folder) {
  if (folder->listing && folder->listing != folder->early_listing)
    host_unmap(folder->listing, folder->listing->mapped_bytes);
  folder->listing = NULL;
}
