#include "files/regular.h"

#include <unistd.h>

#include "base/bytes.h"
#include "files/backing.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"

enum { BLOCKS_PER_PAGE = PAGE_BYTES / 512, WRITE_SEALS = F_SEAL_WRITE | F_SEAL_FUTURE_WRITE };

static const uint8_t zeros[PAGE_BYTES];

static uint64_t pages_for(off_t bytes) { return (bytes + PAGE_BYTES - 1) / PAGE_BYTES; }

const uint8_t *regular_page(const struct inode *inode, uint64_t index, size_t *bytes) {
  const struct content *content = &inode->content;
  const uint8_t *page = page_map_find(&content->pages, index);
  *bytes = page ? PAGE_BYTES : 0;
  if (page || index >= pages_for(content->base_bytes)) return page;
  *bytes = min_size(PAGE_BYTES, content->base_bytes - index * PAGE_BYTES);
  return inode->disk ? disk_page(inode->disk, index) : input_data + index * PAGE_BYTES;
}

bool regular_is_as_on_disk(const struct inode *inode) {
  const struct content *content = &inode->content;
  return inode->disk && !content->backing && !content->pages.root &&
         content->base_bytes == inode->disk->bytes && inode->st.st_size == inode->disk->bytes;
}

uint64_t regular_next_data(const struct inode *inode, uint64_t index) {
  if (index < pages_for(inode->content.base_bytes)) return index;
  return page_map_next(&inode->content.pages, index);
}

// The longest stretch of memory that holds the bytes from `position` on.
static const uint8_t *stretch_at(const struct inode *inode, off_t position, size_t *bytes) {
  const struct content *content = &inode->content;
  if (inode == &input_inode && !content->pages.root && position < content->base_bytes) {
    *bytes = content->base_bytes - position;
    return input_data + position;
  }
  size_t within = position % PAGE_BYTES, filled;
  const uint8_t *page = regular_page(inode, position / PAGE_BYTES, &filled);
  *bytes = (within < filled ? filled : PAGE_BYTES) - within;
  return within < filled ? page + within : zeros;
}

// One system call for all that is wanted of a file that the cache does not keep.
static long read_through(const struct inode *inode, struct io *io) {
  size_t wanted = io->left = min_size(io->left, inode->st.st_size - io->position);
  long result = io_through_kernel(SYS_pread64, disk_descriptor(inode->disk), io);
  if (result != (long)wanted && result != -EFAULT)
    bail(WHY_FILE, "%s changed while it was read, or a buffer ends early", inode->disk->path);
  return result;
}

static long regular_read(struct file *file, struct io *io) {
  struct inode *inode = file->inode;
  const struct content *content = &inode->content;
  inode_observe(inode);
  if (inode->is_doubtful || (inode->is_unread && io->left)) inode_mark_read(inode, file->flags);
  if (content->backing) return backing_transfer(content->backing, SYS_pread64, io);
  if (inode->disk && regular_is_as_on_disk(inode)) {
    disk_note_read(inode->disk);
    if (io->position < inode->st.st_size &&
        !disk_keeps_page(inode->disk, io->position / PAGE_BYTES))
      return read_through(inode, io);
  }
  size_t done = 0;
  while (io->left && io->position < inode->st.st_size) {
    size_t step;
    const uint8_t *from = stretch_at(inode, io->position, &step);
    step = min_size(step, min_size(io->left, inode->st.st_size - io->position));
    size_t moved = io_put(io, from, step);
    io->position += (off_t)moved;
    done += moved;
    if (moved < step) return io_faulted(done);
  }
  return (long)done;
}

static void begin_change(struct inode *inode) {
  if (inode->content.is_mapped_from_disk)
    bail(WHY_MAPPING, "the run changes a file after mapping it");
  if (inode->content.is_spliced) bail(WHY_CALL, "the run changes a file after splicing from it");
  inode_mark_modified(inode);
  if (!access_has(CAP_FSETID)) access_drop_privileges(inode);
}

static void count_blocks(struct inode *inode) {
  const struct content *content = &inode->content;
  uint64_t used = pages_for(content->base_bytes) + content->pages_past_base;
  uint64_t pages = max_size(used, pages_for(content->reserved_bytes));
  inode->st.st_blocks = (blkcnt_t)(pages * BLOCKS_PER_PAGE);
}

// The run's own copy of a page. A new one is left unfilled if the caller overwrites all of it.
static uint8_t *own_page(struct inode *inode, uint64_t index, bool will_overwrite) {
  struct content *content = &inode->content;
  uintptr_t *slot = page_map_slot(&content->pages, index, kept_new);
  if (page_is_own(*slot)) return page_at(*slot);
  uint8_t *page = kept_allocate(PAGE_BYTES);
  if (!will_overwrite) {
    size_t filled;
    const uint8_t *original = regular_page(inode, index, &filled);
    if (filled) bytes_copy(page, original, filled);
    bytes_fill(page + filled, 0, PAGE_BYTES - filled);
  }
  if (!*slot && index >= pages_for(content->base_bytes)) content->pages_past_base++;
  *slot = page_link(page);
  return page;
}

static long write_pages(struct inode *inode, struct io *io) {
  size_t total = io->left;
  while (io->left) {
    size_t within = io->position % PAGE_BYTES;
    size_t step = min_size(io->left, PAGE_BYTES - within);
    uint8_t *page = own_page(inode, io->position / PAGE_BYTES, step == PAGE_BYTES);
    if (io_get(io, page + within, step) < step) io_abandon(total);
    io->position += (off_t)step;
  }
  return (long)total;
}

// The kernel would raise SIGXFSZ.
static void check_size_limit(off_t bytes) {
  if ((uint64_t)bytes > identity.file_size_limit) bail(WHY_SETTING, "a file exceeds RLIMIT_FSIZE");
}

static void check_growth(struct inode *inode, off_t bytes) {
  check_size_limit(bytes);
  if (!mount_allows_size(inode, bytes))
    bail(WHY_FILE, "a file exceeds the file system's largest size");
  if (bytes > inode->st.st_size && inode->content.seals & F_SEAL_GROW) fail(EPERM);
}

static void check_first_byte(struct inode *inode, struct io *io, off_t start) {
  char first;
  io_span(io);
  if (!host_copy(&first, io->cursor, 1)) return;
  uint64_t index = start / PAGE_BYTES;
  bool lacks_page = regular_next_data(inode, index) != index;
  if (start > inode->st.st_size || (start < inode->st.st_size && lacks_page))
    bail(WHY_CALL, "kernels differ on what a failed write leaves in a hole");
  inode->content.may_have_stray_page |= lacks_page;
  fail(EFAULT);
}

// The stock server has added these bytes to the file already.
static bool repeats_an_append(const struct file *file) {
  const struct disk_node *node = file->inode->disk;
  return vfs_phase == VFS_SET_UP && file->flags & O_APPEND && node && !node->is_changed_early &&
         disk_is_written_since_set_up(node);
}

static long regular_write(struct file *file, struct io *io) {
  struct inode *inode = file->inode;
  if (!io->left) return 0;
  inode_claim(inode);
  if (repeats_an_append(file)) {
    io->position = inode->st.st_size;
    return (long)io->left;
  }
  off_t start = file->flags & O_APPEND ? inode->st.st_size : io->position, end;
  if (inode->content.seals & WRITE_SEALS) return -EPERM;
  if (__builtin_add_overflow(start, io->left, &end)) bail(WHY_CALL, "a file offset overflows");
  if (inode->content.seals & F_SEAL_GROW && start < inode->st.st_size && end > inode->st.st_size)
    bail(WHY_CALL, "a write crosses the end of a sealed file");
  check_growth(inode, end);
  begin_change(inode);
  check_first_byte(inode, io, start);
  io->position = start;
  long result = inode->content.backing ? backing_transfer(inode->content.backing, SYS_pwrite64, io)
                                       : write_pages(inode, io);
  if (result > 0 && io->position > inode->st.st_size) inode->st.st_size = io->position;
  count_blocks(inode);
  return result;
}

static void drop_pages(struct content *content, uint64_t first, uint64_t end) {
  // Pages of start-up need no freeing, however many they are.
  if (!first && !page_is_own(content->pages.root) &&
      page_map_next(&content->pages, end) == PAGE_MAP_END) {
    content->pages = (struct page_map){0};
    content->pages_past_base = 0;
  }
  for (uint64_t i = first; (i = page_map_next(&content->pages, i)) < end; i++) {
    uintptr_t *slot = page_map_slot(&content->pages, i, kept_new);
    if (page_is_own(*slot)) run_free(page_at(*slot), PAGE_BYTES);
    *slot = 0;
    if (i >= pages_for(content->base_bytes)) content->pages_past_base--;
  }
}

// Clears the overlay's bytes in [start, end), which lies within one page.
static void clear_within_page(struct inode *inode, uint64_t start, uint64_t end) {
  if (start < end && page_map_find(&inode->content.pages, start / PAGE_BYTES))
    bytes_fill(own_page(inode, start / PAGE_BYTES, false) + start % PAGE_BYTES, 0, end - start);
}

static void punch(struct inode *inode, uint64_t start, uint64_t end) {
  uint64_t head_end = min_size(end, round_up(start, PAGE_BYTES));
  clear_within_page(inode, start, head_end);
  clear_within_page(inode, max_size(head_end, round_down(end, PAGE_BYTES)), end);
  drop_pages(&inode->content, head_end / PAGE_BYTES + (head_end % PAGE_BYTES != 0),
             end / PAGE_BYTES);
}

static void resize(struct inode *inode, off_t bytes) {
  struct content *content = &inode->content;
  if (content->backing) backing_resize(content->backing, bytes);
  if (bytes <= inode->st.st_size) {
    punch(inode, bytes, 1UL << 63);
    content->base_bytes = (off_t)min_size(content->base_bytes, bytes);
    content->reserved_bytes = (off_t)min_size(content->reserved_bytes, bytes);
  }
  inode->st.st_size = bytes;
}

void regular_truncate(struct inode *inode, off_t bytes) {
  inode_claim(inode);
  if (bytes > inode->st.st_size) {
    check_size_limit(bytes);
    if (!mount_allows_size(inode, bytes)) fail(EFBIG);
    check_growth(inode, bytes);
  }
  if (bytes < inode->st.st_size && inode->content.seals & F_SEAL_SHRINK) fail(EPERM);
  begin_change(inode);
  resize(inode, bytes);
  count_blocks(inode);
}

long regular_allocate(struct inode *inode, int mode, off_t offset, off_t bytes) {
  struct content *content = &inode->content;
  inode_claim(inode);
  off_t end;
  if (__builtin_add_overflow(offset, bytes, &end) || !mount_allows_size(inode, end)) return -EFBIG;
  if (mode & FALLOC_FL_PUNCH_HOLE) {
    if (content->seals & WRITE_SEALS) return -EPERM;
    if (content->backing || offset < content->base_bytes)
      bail(WHY_CALL, "the run punches a hole in a mapped or existing file");
    begin_change(inode);
    punch(inode, offset, end);
  } else {
    const struct statfs *info = &inode->mount->info;
    if (info->f_blocks && (uint64_t)bytes / info->f_bsize > info->f_bavail / 2)
      bail(WHY_FILE, "fallocate may not find room on the disk");
    check_growth(inode, end);
    begin_change(inode);
    if (!(mode & FALLOC_FL_KEEP_SIZE) && end > inode->st.st_size) resize(inode, end);
    content->reserved_bytes = (off_t)max_size(content->reserved_bytes, bytes);
  }
  count_blocks(inode);
  return 0;
}

static long seek_data_or_hole(const struct inode *inode, off_t offset, int whence) {
  off_t size = inode->st.st_size;
  if (offset < 0 || offset >= size) return -ENXIO;
  if (inode->content.backing || inode->content.reserved_bytes ||
      inode->content.may_have_stray_page ||
      (inode->disk && inode->st.st_blocks * 512 < inode->content.base_bytes))
    bail(WHY_FILE, "the run looks for holes that only the file system knows");
  uint64_t index = offset / PAGE_BYTES;
  if (whence == SEEK_DATA) {
    index = regular_next_data(inode, index);
    if (index >= pages_for(size)) return -ENXIO;
  } else {
    index = max_size(index, pages_for(inode->content.base_bytes));
    while (page_map_find(&inode->content.pages, index)) index++;
  }
  return (long)min_size(max_size(offset, index * PAGE_BYTES), size);
}

static long regular_seek(struct file *file, off_t offset, int whence) {
  struct inode *inode = file->inode;
  if (whence > SEEK_CUR) inode_observe(inode);
  if (whence == SEEK_DATA || whence == SEEK_HOLE) {
    offset = seek_data_or_hole(inode, offset, whence);
    if (offset < 0) return offset;
  } else if (whence != SEEK_SET) {
    off_t origin = whence == SEEK_CUR ? file->offset : inode->st.st_size;
    if (__builtin_add_overflow(offset, origin, &offset)) return -EINVAL;
  }
  if (offset < 0 || !mount_allows_size(inode, offset)) return -EINVAL;
  return file_set_offset(file, offset);
}

static long regular_unread_bytes(struct file *file) {
  inode_observe(file->inode);
  return (uint32_t)(file->inode->st.st_size - file->offset);
}

const struct file_kind regular_kind = {
    .read = regular_read,
    .write = regular_write,
    .seek = regular_seek,
    .unread_bytes = regular_unread_bytes,
};
