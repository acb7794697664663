#include "files/backing.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "core/quota.h"
#include "files/regular.h"
#include "tree/access.h"
#include "tree/disk.h"

enum { KEPT_BACKING_BYTES = 1 << 20, SAVED_PIECE_BYTES = 256 << 10 };

// What a range held before the run changed it.
struct piece {
  struct piece *earlier;
  off_t position, bytes;
  void *data;  // NULL for a hole.
};

// Two descriptors, because mprotect remembers whether the mapped one allowed writing.
struct backing {
  int writable_fd, read_only_fd;
  off_t largest_bytes;    // Since it was last emptied.
  size_t written_bytes;   // In this run.
  bool holds_only_input;  // So the next input can overwrite it, and keep its pages.
  bool is_mapped_privately;
  // The rest is for those of start-up.
  bool is_early, is_resized;
  bool is_all_saved, is_all_saved_early;
  off_t early_bytes;
  struct piece *pieces, *early_pieces;
};

static struct backing backings[2 * QUOTA_MAPPED_FILES];
static size_t made_count, used_count, early_count;

static void make_backing(struct backing *backing) {
  long fd = kernel(SYS_memfd_create, "vfs", MFD_CLOEXEC);
  if (fd < 0) bail(WHY_SYSTEM, "cannot create a memfd (errno %ld)", -fd);
  fd = disk_make_private(fd);
  char path[32];
  text_format(path, sizeof path, "/proc/self/fd/%ld", fd);
  long second = kernel(SYS_open, path, O_RDONLY | O_CLOEXEC);
  if (second < 0) {
    kernel(SYS_close, fd);
    bail(WHY_SYSTEM, "cannot reopen a memfd (errno %ld)", -second);
  }
  *backing = (struct backing){.writable_fd = (int)fd, .read_only_fd = disk_make_private(second)};
}

// The kernel would raise SIGXFSZ.
static void require_room(off_t bytes) {
  if ((uint64_t)bytes > real_identity.file_size_limit)
    bail(WHY_SETTING, "a mapped file exceeds RLIMIT_FSIZE");
}

static void set_size(struct backing *backing, off_t bytes) {
  if (kernel(SYS_ftruncate, backing->writable_fd, bytes))
    bail(WHY_MAPPING, "cannot resize a mapped file");
  backing->largest_bytes = (off_t)max_size(backing->largest_bytes, bytes);
}

static void empty(struct backing *backing) {
  if (backing->largest_bytes) kernel(SYS_ftruncate, backing->writable_fd, 0);
  backing->largest_bytes = 0;
}

static void store(struct backing *backing, const uint8_t *from, size_t bytes, off_t position) {
  backing->largest_bytes = (off_t)max_size(backing->largest_bytes, position + bytes);
  if (kernel(SYS_pwrite64, backing->writable_fd, from, bytes, position) != (long)bytes)
    bail(WHY_MEMORY_LIMIT, "no memory is left for a mapped file");
}

static void fill(struct backing *backing, const struct inode *inode) {
  const struct content *content = &inode->content;
  if (content->base_bytes > QUOTA_RUN_BYTES)
    bail(WHY_QUOTA, "the run maps a large file for writing");
  bool is_input =
      inode == &input_inode && !content->pages.root && content->base_bytes == inode->st.st_size;
  if (!is_input || !backing->holds_only_input) empty(backing);
  backing->holds_only_input = false;
  backing->written_bytes = 0;
  if (is_input) {
    store(backing, input_data, content->base_bytes, 0);
  } else {
    for (uint64_t i = 0; (i = regular_next_data(inode, i)) != PAGE_MAP_END; i++) {
      size_t bytes;
      const uint8_t *page = regular_page(inode, i, &bytes);
      off_t position = (off_t)(i * PAGE_BYTES);
      store(backing, page, min_size(bytes, inode->st.st_size - position), position);
    }
  }
  if (backing->largest_bytes != inode->st.st_size) set_size(backing, inode->st.st_size);
  backing->largest_bytes = inode->st.st_size;
  backing->holds_only_input = is_input;
}

void backing_attach(struct inode *inode) {
  require_room(inode->st.st_size);
  if (used_count - early_count == QUOTA_MAPPED_FILES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d mapped files", QUOTA_MAPPED_FILES);
  struct backing *backing = &backings[used_count];
  if (used_count == made_count) {
    make_backing(backing);
    made_count++;
  }
  used_count++;
  fill(backing, inode);
  inode_touch(inode);
  inode->content.backing = backing;
}

static off_t next_boundary(const struct backing *backing, off_t position, int whence, off_t end) {
  long found = kernel(SYS_lseek, backing->writable_fd, position, whence);
  return found < 0 || found > end ? end : found;
}

// Whatever lies past the early size goes when that size comes back.
static void save(struct backing *backing, off_t position, off_t end) {
  end = (off_t)min_size(end, backing->early_bytes);
  while (position < end) {
    off_t stop = next_boundary(backing, position, SEEK_DATA, end);
    void *data = NULL;
    if (stop == position) {
      stop = (off_t)min_size(position + SAVED_PIECE_BYTES, end);
      if (stop - position > (off_t)PAGE_BYTES)
        stop = next_boundary(backing, position, SEEK_HOLE, stop);
      data = kept_allocate(stop - position);
      kernel(SYS_pread64, backing->writable_fd, data, stop - position, position);
    }
    struct piece *piece = kept_allocate(sizeof *piece);
    *piece = (struct piece){backing->pieces, position, stop - position, data};
    backing->pieces = piece;
    position = stop;
  }
}

static void prepare_change(struct backing *backing, off_t position, off_t end) {
  backing->holds_only_input = false;
  if (!backing->is_early) return;
  backing->is_resized |= end > backing->early_bytes;
  if (!backing->is_all_saved) save(backing, position, end);
}

int backing_lend(struct backing *backing, bool is_shared, bool may_write) {
  backing->is_mapped_privately |= !is_shared && !is_past_checkpoint;
  if (!may_write) return backing->read_only_fd;
  prepare_change(backing, 0, backing->early_bytes);
  backing->is_all_saved = true;
  return backing->writable_fd;
}

long backing_transfer(struct backing *backing, long number, struct io *io) {
  if (number == SYS_pwrite64) {
    backing->written_bytes += io->left;
    if (backing->written_bytes > QUOTA_RUN_BYTES)
      bail(WHY_QUOTA, "writes to a mapped file exceed the quota");
    prepare_change(backing, io->position, io->position + (off_t)io->left);
    backing->largest_bytes = (off_t)max_size(backing->largest_bytes, io->position + io->left);
  }
  return io_through_kernel(number, backing->writable_fd, io);
}

void backing_resize(struct backing *backing, off_t bytes) {
  // The kernel would also drop the private copies of the pages that go.
  if (backing->is_early && backing->is_mapped_privately && bytes < backing->early_bytes)
    bail(WHY_MAPPING, "the run shortens a file that start-up has mapped");
  prepare_change(backing, bytes, INT64_MAX);
  set_size(backing, bytes);
}

static struct stat status_of(const struct backing *backing) {
  struct stat st = {0};
  kernel(SYS_fstat, backing->writable_fd, &st);
  return st;
}

blkcnt_t backing_blocks(const struct backing *backing) { return status_of(backing).st_blocks; }

bool backing_is_any_in_use(void) { return used_count; }

void backing_checkpoint(void) {
  for (early_count = 0; early_count < used_count; early_count++) {
    struct backing *backing = &backings[early_count];
    backing->is_early = true;
    backing->early_bytes = status_of(backing).st_size;
    backing->is_all_saved_early = backing->is_all_saved;
    if (backing->is_all_saved) save(backing, 0, backing->early_bytes);
    backing->early_pieces = backing->pieces;
  }
}

static void restore(struct backing *backing) {
  int fd = backing->writable_fd;
  if (backing->is_resized) kernel(SYS_ftruncate, fd, backing->early_bytes);
  for (const struct piece *piece = backing->pieces; piece; piece = piece->earlier) {
    long result =
        piece->data
            ? kernel(SYS_pwrite64, fd, piece->data, piece->bytes, piece->position) - piece->bytes
            : kernel(SYS_fallocate, fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, piece->position,
                     piece->bytes);
    CHECK(result == 0, "a memfd takes back the bytes that it held");
  }
  backing->pieces = backing->early_pieces;
  backing->is_all_saved = backing->is_all_saved_early;
  backing->is_resized = false;
  backing->written_bytes = 0;
}

void backing_rewind(void) {
  for (; used_count > early_count; used_count--)
    if (backings[used_count - 1].largest_bytes > KEPT_BACKING_BYTES)
      empty(&backings[used_count - 1]);
  for (size_t i = 0; i < early_count; i++) restore(&backings[i]);
}
