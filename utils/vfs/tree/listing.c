#include "tree/listing.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "host.h"
#include "tree/mount.h"

enum { FIRST_LISTING_BYTES = 8 << 10, BYTES_PER_FILTER_BYTE = 16, BYTES_WORTH_A_LOOKUP = 256 };

const struct dirent64 *listing_next(const struct listing *listing, const struct dirent64 *record) {
  const char *next = record ? (const char *)record + record->d_reclen : listing->records;
  return next < listing->records + listing->bytes ? (const struct dirent64 *)next : NULL;
}

static size_t filter_bytes(const struct listing *listing) {
  return listing->mapped_bytes / BYTES_PER_FILTER_BYTE;
}

static size_t filter_bit(const struct listing *listing, const char *name, size_t length) {
  return words_hash(0, name, length) & (8 * filter_bytes(listing) - 1);
}

// Returns false if the records do not fit, or cannot be read.
static bool read_records(struct listing *listing, long fd) {
  kernel(SYS_lseek, fd, 0, SEEK_SET);
  for (;;) {
    size_t room = (char *)listing->filter - listing->records - listing->bytes;
    if (room < sizeof(struct dirent64)) return false;
    long got = kernel(SYS_getdents64, fd, listing->records + listing->bytes, room);
    if (got <= 0) return got == 0;
    listing->bytes += got;
  }
}

static struct listing *read_listing(long fd, size_t expected_bytes) {
  size_t bytes = FIRST_LISTING_BYTES;
  while (bytes < min_size(expected_bytes, QUOTA_LISTING_BYTES)) bytes *= 2;
  for (; bytes <= QUOTA_LISTING_BYTES; bytes *= 2) {
    struct listing *listing = host_map(bytes);
    if (!listing) break;
    listing->mapped_bytes = bytes;
    listing->filter = (uint8_t *)listing + bytes - filter_bytes(listing);
    if (read_records(listing, fd)) return listing;
    host_unmap(listing, bytes);
  }
  return NULL;
}

struct listing *listing_of(struct disk_node *folder) {
  if (folder->listing) return folder->listing;
  long fd = kernel(SYS_open, folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return NULL;
  struct listing *listing = read_listing(fd, folder->bytes);
  kernel(SYS_close, fd);
  if (!listing) return NULL;
  for (const struct dirent64 *record = NULL; (record = listing_next(listing, record));) {
    size_t bit = filter_bit(listing, record->d_name, string_length(record->d_name));
    listing->filter[bit / 8] |= 1 << bit % 8;
  }
  return folder->listing = listing;
}

bool listing_lacks(struct disk_node *folder, const char *name, size_t length) {
  if (folder->inode->mount->is_live) return false;
  if (!folder->listing && ++folder->unlisted_lookups < folder->bytes / BYTES_WORTH_A_LOOKUP)
    return false;
  folder->unlisted_lookups = 0;
  const struct listing *listing = listing_of(folder);
  if (!listing) return false;
  size_t bit = filter_bit(listing, name, length);
  return !(listing->filter[bit / 8] >> bit % 8 & 1);
}

void listing_forget(struct disk_node *folder) {
  if (folder->listing && folder->listing != folder->early_listing)
    host_unmap(folder->listing, folder->listing->mapped_bytes);
  folder->listing = NULL;
}
