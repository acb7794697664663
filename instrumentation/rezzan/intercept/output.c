// Functions that write one buffer or string to a descriptor or a stream, or close a stream.

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "rezzan/intercept/table.h"
#include "rezzan/output.h"

INTERCEPTOR(ssize_t, write, int fd, const void *from, size_t size) {
  return check_sent(fd, from, size, REAL(write)(fd, from, size));
}

INTERCEPTOR(ssize_t, pwrite, int fd, const void *from, size_t size, off_t offset) {
  return check_sent(fd, from, size, REAL(pwrite)(fd, from, size, offset));
}

INTERCEPTOR(ssize_t, pwrite64, int fd, const void *from, size_t size, off_t offset) {
  return check_sent(fd, from, size, REAL(pwrite64)(fd, from, size, offset));
}

INTERCEPTOR(ssize_t, send, int fd, const void *from, size_t size, int flags) {
  return check_sent(fd, from, size, REAL(send)(fd, from, size, flags));
}

INTERCEPTOR(ssize_t, sendto, int fd, const void *from, size_t size, int flags,
            __CONST_SOCKADDR_ARG peer, socklen_t peer_size) {
  ssize_t sent = REAL(sendto)(fd, from, size, flags, peer, peer_size);
  if (sent >= 0) check_offered(peer.__sockaddr__, peer_size, ACCESS_READ);
  return check_sent(fd, from, size, sent);
}

#define ITEM_WRITE(name)                                                                      \
  INTERCEPTOR(size_t, name, const void *from, size_t item_size, size_t count, FILE *stream) { \
    if (item_size && count) check_stream(stream);                                             \
    check_read(from, item_size *count);                                                       \
    return REAL(name)(from, item_size, count, stream);                                        \
  }

ITEM_WRITE(fwrite)
ITEM_WRITE(fwrite_unlocked)

#define STRING_WRITE(name, type)                           \
  INTERCEPTOR(int, name, const type *text, FILE *stream) { \
    check_stream(stream);                                  \
    checked_length(text, UNLIMITED, sizeof *text);         \
    return REAL(name)(text, stream);                       \
  }

STRING_WRITE(fputs, char)
STRING_WRITE(fputs_unlocked, char)
STRING_WRITE(fputws, wchar_t)
STRING_WRITE(fputws_unlocked, wchar_t)

// Reports still need a way to what stderr was.
SPECIALIZED void check_closing(FILE *stream) {
  check_stream(stream);
  if (stream == stderr) output_before_closing(STDERR_FILENO);
}

// clang-format off
CHECKED(int, puts, (const char *text), (text), check_string(text))
CHECKED(void, perror, (const char *text), (text), if (text) check_string(text))
CHECKED(int, fflush, (FILE *stream), (stream), if (stream) check_stream(stream))
CHECKED(int, fclose, (FILE *stream), (stream), check_closing(stream))
CHECKED(int, pclose, (FILE *stream), (stream), check_closing(stream))

#define REOPENS(name)                                                                              \
  CHECKED(FILE *, name, (const char *path, const char *mode, FILE *stream), (path, mode, stream),  \
          PATH(path); check_string(mode); check_closing(stream))

REOPENS(freopen)
REOPENS(freopen64)
// clang-format on
