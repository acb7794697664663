#include "files/made_up.h"

#include <unistd.h>

#include "base/bytes.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "core/quota.h"
#include "files/backing.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/proc.h"

enum { FIRST_MAPS_BYTES = 32 << 10, LINE_BYTES = 128, NAME_BYTES = 16 };

// A file's contents, as they were when reading began.
struct text {
  size_t bytes, capacity;
  bool is_early;
  char data[];
};

static void text_release(struct file *file) {
  struct text *text = file->text;
  if (text && !(text->is_early && is_past_checkpoint))
    run_free(text, sizeof *text + text->capacity);
  file->text = NULL;
}

static struct text *renew_text(struct file *file, size_t bytes) {
  file_touch(file);
  text_release(file);
  struct text *text = file->text = kept_allocate(bytes);
  *text = (struct text){.capacity = bytes - sizeof *text, .is_early = !is_past_checkpoint};
  return text;
}

// The kernel finishes the line that it has begun, and then adds the whole lines that fit a page.
static size_t end_of_batch(const struct text *text, size_t start) {
  while (start && start < text->bytes && text->data[start - 1] != '\n') start++;
  size_t end = min_size(start + PAGE_BYTES - 1, text->bytes);
  while (end > start && text->data[end - 1] != '\n') end--;
  return end > start ? end : text->bytes;
}

static long text_read(struct file *file, struct io *io, void (*describe)(struct file *file)) {
  if (!file->text || !io->position) describe(file);
  const struct text *text = file->text;
  size_t start = min_size(io->position, text->bytes);
  size_t bytes = min_size(io->left, end_of_batch(text, start) - start);
  size_t moved = io_put(io, text->data + start, bytes);
  io->position += (off_t)moved;
  return moved < bytes ? io_faulted(moved) : (long)moved;
}

static long text_seek(struct file *file, off_t offset, int whence) {
  if (whence == SEEK_CUR) offset = (off_t)((size_t)offset + file->offset);
  return whence > SEEK_CUR || offset < 0 ? -EINVAL : file_set_offset(file, offset);
}

// The files of /proc/sys seek as an empty file does.
static long setting_seek(struct file *file, off_t offset, int whence) {
  if (whence > SEEK_END) return -ENXIO;
  return text_seek(file, offset, whence == SEEK_END ? SEEK_SET : whence);
}

// The kernel takes the offset from the size, which is 0.
static long text_unread_bytes(struct file *file) { return (uint32_t)-file->offset; }

static void describe_mappings(struct file *file) {
  if (backing_is_any_in_use()) bail(WHY_SELF_VIEW, "/proc/self/maps would misname a mapped file");
  has_reached_kernel = true;
  for (size_t bytes = FIRST_MAPS_BYTES; bytes <= QUOTA_MAPS_BYTES; bytes *= 4) {
    struct text *text = renew_text(file, bytes);
    text->bytes = host_describe_mappings(text->data, text->capacity);
    if (text->bytes && text->bytes < text->capacity) return;
  }
  text_release(file);
  bail(WHY_SELF_VIEW, "/proc/self/maps would describe the worker");
}

// The time since boot is the run's. The processors' idle time follows it, and is the kernel's.
static void describe_uptime(struct file *file) {
  require_draw();
  char real[LINE_BYTES] = "";
  kernel(SYS_pread64, disk_descriptor(file->inode->disk), real, sizeof real - 1, 0);
  const char *idle = real;
  while (*idle && *idle != ' ') idle++;
  int64_t hundredths = host_clock(CLOCK_BOOTTIME) / (NS_PER_SECOND / 100);
  struct text *text = renew_text(file, LINE_BYTES);
  text->bytes = text_format(text->data, text->capacity, "%ld.%02ld%s", hundredths / 100,
                            hundredths % 100, idle);
}

// Of version 4, from the run's random bytes, so that a fresh run can draw the same one.
static void describe_uuid(struct file *file) {
  require_draw();
  uint16_t parts[8];
  host_random(parts, sizeof parts);
  struct text *text = renew_text(file, LINE_BYTES);
  text->bytes = text_format(text->data, text->capacity, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x\n",
                            parts[0], parts[1], parts[2], parts[3] & 0xfff,
                            (parts[4] & 0x3fff) | 0x8000, parts[5], parts[6], parts[7]);
}

static long maps_read(struct file *file, struct io *io) {
  return text_read(file, io, describe_mappings);
}
static long uptime_read(struct file *file, struct io *io) {
  return text_read(file, io, describe_uptime);
}
static long uuid_read(struct file *file, struct io *io) {
  return text_read(file, io, describe_uuid);
}

static const struct file_kind maps_kind = {.read = maps_read,
                                           .seek = text_seek,
                                           .unread_bytes = text_unread_bytes,
                                           .release = text_release};
static const struct file_kind uptime_kind = {.read = uptime_read,
                                             .seek = text_seek,
                                             .unread_bytes = text_unread_bytes,
                                             .release = text_release};
static const struct file_kind uuid_kind = {.read = uuid_read,
                                           .seek = setting_seek,
                                           .unread_bytes = text_unread_bytes,
                                           .release = text_release};

// /proc/self/task/ID/comm, through which libc names another thread.
static int named_thread(const struct file *file) {
  int id = proc_thread_of(file->inode->name->folder);
  if (!host_thread_name(id)) fail(ESRCH);
  return id;
}

static long name_read(struct file *file, struct io *io) {
  char line[NAME_BYTES + 1];
  size_t length = text_format(line, sizeof line, "%s\n", host_thread_name(named_thread(file)));
  size_t start = min_size(io->position, length), bytes = min_size(io->left, length - start);
  if (io_put(io, line + start, bytes) < bytes) return -EFAULT;
  io->position += (off_t)bytes;
  return (long)bytes;
}

static long name_write(struct file *file, struct io *io) {
  char name[NAME_BYTES];
  size_t given = io->left, bytes = min_size(given, sizeof name - 1);
  if (io_get(io, name, bytes) < bytes) return -EFAULT;
  host_rename_thread(named_thread(file), name, bytes);
  return (long)given;
}

static const struct file_kind name_kind = {
    .read = name_read, .write = name_write, .seek = text_seek, .unread_bytes = text_unread_bytes};

const struct file_kind *made_up_kind(const struct inode *inode) {
  if (!inode->disk) return &name_kind;
  if (string_equal(inode->disk->path, "/proc/uptime")) return &uptime_kind;
  if (string_equal(inode->disk->path, "/proc/sys/kernel/random/uuid")) return &uuid_kind;
  return proc_is_own(inode, "maps") ? &maps_kind : NULL;
}
