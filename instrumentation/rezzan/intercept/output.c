// Functions that write one buffer or string to a descriptor or a stream.

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "rezzan/intercept/intercept.h"

INTERCEPTOR(ssize_t, write, int fd, const void *from, size_t size) {
  return check_sent(from, REAL(write)(fd, from, size));
}

INTERCEPTOR(ssize_t, pwrite, int fd, const void *from, size_t size, off_t offset) {
  return check_sent(from, REAL(pwrite)(fd, from, size, offset));
}

INTERCEPTOR(ssize_t, pwrite64, int fd, const void *from, size_t size, off_t offset) {
  return check_sent(from, REAL(pwrite64)(fd, from, size, offset));
}

INTERCEPTOR(ssize_t, send, int fd, const void *from, size_t size, int flags) {
  return check_sent(from, REAL(send)(fd, from, size, flags));
}

INTERCEPTOR(ssize_t, sendto, int fd, const void *from, size_t size, int flags,
            __CONST_SOCKADDR_ARG peer, socklen_t peer_size) {
  ssize_t sent = REAL(sendto)(fd, from, size, flags, peer, peer_size);
  if (sent >= 0 && peer.__sockaddr__) check_sent(peer.__sockaddr__, peer_size);
  return check_sent(from, sent);
}

#define ITEM_WRITE(name)                                                                      \
  INTERCEPTOR(size_t, name, const void *from, size_t item_size, size_t count, FILE *stream) { \
    if (item_size && count) check_stream(stream);                                             \
    check_read(from, item_size *count);                                                       \
    return REAL(name)(from, item_size, count, stream);                                        \
  }

#undef fwrite_unlocked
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

INTERCEPTOR(int, puts, const char *text) {
  check_string(text);
  return REAL(puts)(text);
}

INTERCEPTOR(void, perror, const char *text) {
  if (text) check_string(text);
  REAL(perror)(text);
}

INTERCEPTOR(int, fclose, FILE *stream) {
  check_stream(stream);
  return REAL(fclose)(stream);
}
