// The target's memory: arguments, results, and the buffers of a read or a write.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "core/outcome.h"
#include "host.h"

// The kernel moves at most this much in one call.
#define IO_MOST_BYTES 0x7ffff000UL
#define USER_SPACE_END 0x7ffffffff000UL

static inline void user_check_range(uintptr_t start, size_t bytes) {
  if (bytes > USER_SPACE_END || start > USER_SPACE_END - bytes) fail(EFAULT);
}

static inline void user_read(void *to, long from, size_t bytes) {
  if (host_copy(to, (const void *)from, bytes)) fail(EFAULT);
}

static inline void user_write(long to, const void *from, size_t bytes) {
  if (host_copy((void *)to, from, bytes)) fail(EFAULT);
}

static inline int user_read_int(long from) {
  int value;
  user_read(&value, from, sizeof value);
  return value;
}

static inline void user_write_int(long to, int value) { user_write(to, &value, sizeof value); }

// `capacity` is a multiple of 8. Returns the length, or `capacity` if the string does not fit.
size_t user_read_string(char *to, long from, size_t capacity);

// What is left of one transfer.
struct io {
  char *cursor;
  size_t span;  // Bytes at the cursor.
  const struct iovec *more;
  size_t left;  // In all buffers.
  off_t position;
};

static inline void io_start(struct io *io, long buffer, size_t bytes) {
  user_check_range(buffer, bytes);
  *io = (struct io){.cursor = (char *)buffer,
                    .span = bytes,
                    .left = bytes < IO_MOST_BYTES ? bytes : IO_MOST_BYTES};
}

// Only one such transfer exists at a time.
void io_start_vector(struct io *io, long vector, size_t count);

// Moves the cursor to the next byte, and returns how many follow it without a gap. `left` is not 0.
static inline size_t io_span(struct io *io) {
  for (; !io->span; io->more++) {
    io->cursor = io->more->iov_base;
    io->span = io->more->iov_len;
  }
  return io->span < io->left ? io->span : io->left;
}

static inline void io_advance(struct io *io, size_t bytes) {
  io->cursor += bytes;
  io->span -= bytes;
  io->left -= bytes;
}

// These move `bytes`, at most `left`, and return how many they moved before a fault.
size_t io_get(struct io *io, void *to, size_t bytes);
size_t io_put_scattered(struct io *io, const void *from, size_t bytes);

static inline size_t io_put(struct io *io, const void *from, size_t bytes) {
  if (bytes > io->span) return io_put_scattered(io, from, bytes);
  size_t moved = bytes - host_copy(io->cursor, from, bytes);
  io_advance(io, moved);
  return moved;
}

// Moves data with SYS_pread64 or SYS_pwrite64.
long io_through_kernel(long number, int real_fd, struct io *io);

// The result of a transfer that a fault stopped after `done` bytes.
static inline long io_faulted(size_t done) { return done ? (long)done : -EFAULT; }

// The same, where the kernel's count depends on how it happens to divide the data.
noreturn void io_abandon(size_t done);
