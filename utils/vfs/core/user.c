#include "core/user.h"

#include "base/bytes.h"
#include "core/words.h"

enum { STRING_STEP = 128 };

size_t user_read_string(char *to, long from, size_t capacity) {
  const uint64_t ones = 0x0101010101010101;
  for (size_t length = 0; length < capacity;) {
    size_t step = min_size(STRING_STEP, capacity - length);
    // Reading ahead within a page cannot fault where the string itself would not.
    step = min_size(step, PAGE_BYTES - (from + length) % PAGE_BYTES);
    user_read(to + length, from + (long)length, step);
    size_t end = length + step;
    for (; length + 8 <= end; length += 8) {
      uint64_t word = *(const any_word *)(to + length);
      uint64_t zeros = (word - ones) & ~word & ones << 7;
      if (zeros) return length + __builtin_ctzl(zeros) / 8;
    }
    for (; length < end; length++)
      if (!to[length]) return length;
  }
  return capacity;
}

void io_start_vector(struct io *io, long vector, size_t count) {
  static struct iovec buffers[UIO_MAXIOV];
  if (count > UIO_MAXIOV) fail(EINVAL);
  user_read(buffers, vector, count * sizeof *buffers);
  for (size_t i = 0; i < count; i++)
    if ((ssize_t)buffers[i].iov_len < 0) fail(EINVAL);
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    user_check_range((uintptr_t)buffers[i].iov_base, buffers[i].iov_len);
    total += buffers[i].iov_len;
  }
  *io = (struct io){.more = buffers, .left = min_size(total, IO_MOST_BYTES)};
}

static inline size_t io_move(struct io *io, char *ours, size_t bytes, bool is_outward) {
  size_t done = 0;
  while (done < bytes) {
    size_t step = min_size(io_span(io), bytes - done);
    size_t missed = is_outward ? host_copy(io->cursor, ours + done, step)
                               : host_copy(ours + done, io->cursor, step);
    io_advance(io, step - missed);
    done += step - missed;
    if (missed) break;
  }
  return done;
}

size_t io_put_scattered(struct io *io, const void *from, size_t bytes) {
  return io_move(io, (char *)from, bytes, true);
}

size_t io_get(struct io *io, void *to, size_t bytes) { return io_move(io, to, bytes, false); }

void io_abandon(size_t done) {
  if (!done) fail(EFAULT);
  bail(WHY_CALL, "a buffer is only partly accessible");
}

long io_through_kernel(long number, int real_fd, struct io *io) {
  long done = 0;
  while (io->left) {
    size_t span = io_span(io);
    long moved = kernel(number, real_fd, io->cursor, span, io->position);
    if (moved < 0) return done ? done : moved;
    io_advance(io, moved);
    io->position += moved;
    done += moved;
    if ((size_t)moved < span) break;
  }
  return done;
}
