#include "files/export.h"

#include "base/bytes.h"
#include "base/text.h"
#include "files/regular.h"

struct export {
  const struct export *earlier;
  struct file *file;
  char path[];
};

static const char *exported_prefix;
static const struct export *newest;  // Journalled.

void export_start(const char *prefix) { exported_prefix = prefix; }

void export_note(const char *path, struct file *file) {
  if (!exported_prefix || !string_after(path, exported_prefix) || file->kind != &regular_kind)
    return;
  size_t bytes = string_length(path) + 1;
  struct export *export = kept_allocate(sizeof *export + bytes);
  *export = (struct export){newest, file};
  bytes_copy(export->path, path, bytes);
  file_retain(file);
  JOURNAL_SET(newest, export);
}

static void write_out(struct file *file, long fd) {
  char block[PAGE_BYTES];
  for (off_t position = 0;;) {
    struct io io;
    io_start(&io, (long)block, sizeof block);
    io.position = position;
    long bytes = regular_kind.read(file, &io);
    if (bytes <= 0 || kernel(SYS_pwrite64, fd, block, bytes, position) != bytes) return;
    position += bytes;
  }
}

// The real file is not emptied first, since unchanged pages are still read from it.
static long write_all(const struct call *unused) {
  (void)unused;
  for (const struct export *export = newest; export; export = export->earlier) {
    long fd = kernel(SYS_open, export->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) continue;
    write_out(export->file, fd);
    kernel(SYS_ftruncate, fd, export->file->inode->st.st_size);
    kernel(SYS_close, fd);
  }
  return 0;
}

void export_commit(void) {
  if (newest) outcome_of(write_all, NULL);
}
