// Functions that read from a descriptor or a stream into one buffer.

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rezzan/intercept/table.h"

// Scanning this much for tokens costs about as much as asking the kernel about the file.
enum { MAX_BLIND_SCAN_BYTES = 16 * 1024 };
enum { MAX_PIPE_BYTES = 1024 * 1024, STREAM_SLACK_BYTES = 256 };

// The most that reading can deliver, or UNLIMITED. Programs often offer a megabyte to a tiny input.
static size_t deliverable(int fd, bool in_one_call) {
  if (memory_is_sandboxed) return UNLIMITED;
  int saved_errno = errno;
  struct stat status;
  bool known = fd >= 0 && REAL(fstat)(fd, &status) == 0;
  errno = saved_errno;
  if (known && in_one_call && S_ISFIFO(status.st_mode)) return MAX_PIPE_BYTES;
  // The files of /proc claim to be empty. A stream adds what was pushed back, and a terminator.
  if (known && S_ISREG(status.st_mode) && status.st_size)
    return status.st_size + STREAM_SLACK_BYTES;
  return UNLIMITED;
}

// `most` is what the call can write, for all that the caller knows.
SPECIALIZED struct landing open_for_file(void *to, size_t size, size_t most, int fd,
                                         bool in_one_call) {
  if (most > MAX_BLIND_SCAN_BYTES) most = min_size(most, deliverable(fd, in_one_call));
  return landing_open_for(to, size, most);
}

SPECIALIZED struct landing open_for_descriptor(void *to, size_t size, size_t limit, int fd) {
  fortify(to, size, limit, NARROW);
  return open_for_file(to, size, is_past_user_space(to, size) ? 0 : size, fd, true);
}

// The body of a function that fills `to`; `call` uses `landing` for the buffer and its size.
#define RECEIVE(limit, call)                                           \
  {                                                                    \
    struct landing landing = open_for_descriptor(to, size, limit, fd); \
    ssize_t result = call;                                             \
    LANDING_CLOSE(&landing, result < 0 ? 0 : result);                  \
    return result;                                                     \
  }

// clang-format off
INTERCEPTOR(ssize_t, read, int fd, void *to, size_t size)
RECEIVE(UNLIMITED, REAL(read)(fd, landing.start, landing.size))

INTERCEPTOR(ssize_t, __read_chk, int fd, void *to, size_t size, size_t limit)
RECEIVE(limit, REAL(read)(fd, landing.start, landing.size))

#define POSITIONED_READ(name)                                                                     \
  INTERCEPTOR(ssize_t, name, int fd, void *to, size_t size, off_t offset)                         \
  RECEIVE(UNLIMITED, REAL(name)(fd, landing.start, landing.size, offset))                     \
  INTERCEPTOR(ssize_t, __##name##_chk, int fd, void *to, size_t size, off_t offset, size_t limit) \
  RECEIVE(limit, REAL(name)(fd, landing.start, landing.size, offset))

POSITIONED_READ(pread)
POSITIONED_READ(pread64)

// clang-format on

GIVES_COUNT(ssize_t, getrandom, (void *to, size_t size, unsigned flags), (to, size, flags), )

// Counts in bytes, because part of an item is stored too.
SPECIALIZED size_t read_items(__typeof__(&fread) real, void *to, size_t limit, size_t item_size,
                              size_t count, FILE *stream) {
  size_t size = item_size * count;
  fortify(to, to_bytes(count, item_size), limit, NARROW);
  if (!size) return 0;
  check_stream(stream);
  struct landing landing = open_for_file(to, size, size, stream->_fileno, false);
  size_t stored = real(landing.start, 1, landing.size, stream);
  LANDING_CLOSE(&landing, stored);
  return stored == size ? count : stored / item_size;
}

#define ITEM_READ(name)                                                                       \
  INTERCEPTOR(size_t, name, void *to, size_t item_size, size_t count, FILE *stream) {         \
    return read_items(REAL(name), to, UNLIMITED, item_size, count, stream);                   \
  }                                                                                           \
  INTERCEPTOR(size_t, __##name##_chk, void *to, size_t limit, size_t item_size, size_t count, \
              FILE *stream) {                                                                 \
    return read_items(REAL(name), to, limit, item_size, count, stream);                       \
  }

ITEM_READ(fread)
ITEM_READ(fread_unlocked)

// The most that the next line takes, with its terminator. Mostly the line is buffered already.
SPECIALIZED size_t line_bound(const FILE *stream, size_t size) {
  if (!__libc_single_threaded || stream->_IO_read_ptr >= stream->_IO_read_end) return size;
  const char *next = stream->_IO_read_ptr;
  const char *end = REAL(memchr)(next, '\n', min_size(size, stream->_IO_read_end - next));
  return end ? min_size(size, end - next + 2) : size;
}

SPECIALIZED struct landing open_for_line(void *to, int count, FILE *stream, size_t unit) {
  check_stream(stream);
  size_t size = count > 0 ? count * unit : 0;
  if (unit == WIDE) return landing_open(to, size);
  return open_for_file(to, size, line_bound(stream, size), stream->_fileno, false);
}

#define LINE_READ_BODY(call)                                               \
  {                                                                        \
    struct landing landing = open_for_line(to, count, stream, sizeof *to); \
    bool has_line = call;                                                  \
    LANDING_CLOSE(&landing, landing_extent(&landing, sizeof *to));         \
    return has_line ? to : NULL;                                           \
  }

// Defines NAME and __NAME_chk. The latter fails only once a line exceeds `limit`.
#define LINE_READ(name, type)                                                            \
  INTERCEPTOR(type *, name, type *to, int count, FILE *stream)                           \
  LINE_READ_BODY(REAL(name)(landing.start, landing.size / sizeof *to, stream))           \
  INTERCEPTOR(type *, __##name##_chk, type *to, size_t limit, int count, FILE *stream)   \
  LINE_READ_BODY(REAL(__##name##_chk)(landing.start,                                     \
                                      landing_is_diverted(&landing) ? UNLIMITED : limit, \
                                      landing.size / sizeof *to, stream))

LINE_READ(fgets, char)
LINE_READ(fgets_unlocked, char)
LINE_READ(fgetws, wchar_t)
LINE_READ(fgetws_unlocked, wchar_t)

SPECIALIZED char *read_unbounded_line(char *to, size_t limit) {
  for (size_t length = 0;; length++) {
    int c = REAL(getc)(stdin);
    if (c == EOF && !(length && REAL(feof)(stdin))) return NULL;
    check_write(to + length, 1);
    if (length == limit) __chk_fail();
    bool ends = c == EOF || c == '\n';
    to[length] = ends ? '\0' : c;
    if (ends) return to;
  }
}

INTERCEPTOR(char *, gets, char *to) { return read_unbounded_line(to, UNLIMITED); }

INTERCEPTOR(char *, __gets_chk, char *to, size_t limit) { return read_unbounded_line(to, limit); }

// libc trusts `*capacity`, and reallocates only for a line that exceeds it.
SPECIALIZED ssize_t read_delimited(char **line, size_t *capacity, int delimiter, FILE *stream) {
  check_stream(stream);
  if (!line || !capacity) return REAL(getdelim)(line, capacity, delimiter, stream);
  check_write(line, sizeof *line);
  check_write(capacity, sizeof *capacity);
  size_t claimed = *line ? *capacity : 0, room = access_room(*line, claimed);
  ssize_t length = REAL(getdelim)(line, capacity, delimiter, stream);
  if (length >= 0 && *capacity == claimed)
    check_against_room(*line, length + 1, room, ACCESS_WRITE);
  return length;
}

INTERCEPTOR(ssize_t, getline, char **line, size_t *capacity, FILE *stream) {
  return read_delimited(line, capacity, '\n', stream);
}

INTERCEPTOR(ssize_t, getdelim, char **line, size_t *capacity, int delimiter, FILE *stream) {
  return read_delimited(line, capacity, delimiter, stream);
}

// What an optimized call of getline becomes.
INTERCEPTOR(ssize_t, __getdelim, char **line, size_t *capacity, int delimiter, FILE *stream) {
  return read_delimited(line, capacity, delimiter, stream);
}
