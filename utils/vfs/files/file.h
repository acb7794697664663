// Open files, which duplicates share, and the descriptors that lead to them.
#pragma once

#include <fcntl.h>
#include <stdbool.h>

#include "core/user.h"
#include "tree/inode.h"

// glibc defines O_LARGEFILE as 0, but F_GETFL shows the kernel's bit.
#define KERNEL_O_LARGEFILE 0100000

struct file;

// What one kind of file does. Any function may be NULL.
struct file_kind {
  long (*read)(struct file *file, struct io *io);
  long (*write)(struct file *file, struct io *io);
  long (*seek)(struct file *file, off_t offset, int whence);  // NULL for a stream.
  unsigned (*poll)(struct file *file);  // NULL if always ready, which epoll refuses.
  long (*unread_bytes)(struct file *file);
  void (*release)(struct file *file);
};

struct file {
  const struct file_kind *kind;
  struct inode *inode;  // NULL for an inherited file that leads out of the process.
  off_t offset;
  union {
    struct catalog *catalog;  // Of a folder that is being read.
    struct text *text;        // Of a file that the VFS makes up.
  };
  int flags;    // As F_GETFL shows them.
  int real_fd;  // For the kinds that the kernel serves, otherwise -1.
  unsigned references;
  bool can_read, can_write;
  bool was_mapped;
  bool is_saved;
};

// Has no reference until it is installed.
struct file *file_new(const struct file_kind *kind, struct inode *inode, int flags);

void file_release(struct file *file);

static inline void file_touch(struct file *file) { JOURNAL_TOUCH(file); }

static inline void file_retain(struct file *file) {
  file_touch(file);
  file->references++;
}

static inline long file_set_offset(struct file *file, off_t offset) {
  file_touch(file);
  return file->offset = offset;
}

static inline struct inode *file_inode(const struct file *file) {
  if (!file->inode)
    bail(WHY_OUTSIDE, "inherited descriptor %d leads out of the process", file->real_fd);
  return file->inode;
}

struct descriptor {
  struct file *file;
  bool closes_on_exec;
  bool is_changed;  // Since the checkpoint.
};

struct descriptor_table {
  struct descriptor *slots;
  size_t capacity;
  size_t reach;    // The size of the kernel's table, which earlier runs have not grown.
  uint64_t limit;  // RLIMIT_NOFILE
};

extern struct descriptor_table descriptors;

static inline struct file *descriptor_find(long fd) {
  return (unsigned)fd < descriptors.capacity ? descriptors.slots[(unsigned)fd].file : NULL;
}

// Of the thread whose call is being answered.
extern struct call_wait *thread_wait;

// Fails with EBADF unless `fd` is open.
static inline struct file *file_or_path_at(long fd) {
  bool is_held = thread_wait->held && thread_wait->held_fd == (int)fd;
  struct file *file = is_held ? thread_wait->held : descriptor_find(fd);
  if (!file) fail(EBADF);
  return file;
}

// Also fails for O_PATH.
static inline struct file *file_at(long fd) {
  struct file *file = file_or_path_at(fd);
  if (file->flags & O_PATH) fail(EBADF);
  return file;
}

// The lowest free number from `lowest` on.
int descriptor_lowest_free(int lowest);

// The same, but fails with EMFILE at the limit.
int descriptor_next_free(int lowest);

// Closes what `fd` held, and returns `fd`.
int descriptor_install(int fd, struct file *file, bool closes_on_exec);

void descriptor_set_close_on_exec(int fd, bool closes_on_exec);
void descriptor_close(int fd);

size_t descriptor_count(void);

// The stock server keeps every open file, so that none of them is ever closed for the last time.
void descriptor_table_pass_fork(void);
void descriptor_table_checkpoint(void);
void descriptor_table_rewind(void);
