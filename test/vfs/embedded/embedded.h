// For test programs that link the VFS directly, without the rewind runtime.
#pragma once

#define _GNU_SOURCE  // So this header comes first.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "vfs/vfs.h"

enum { FIRST_PRIVATE_FD = 900 };

extern size_t mapped_bytes, mappable_bytes;  // Of host_map.
extern int signals_raised;
extern int report_fd;
extern bool may_draw;
extern const char *mappings;    // For /proc/self/maps.
extern struct vfs_setup setup;  // What begin_set_up does not fill in may be set before it.

#define CHECK(condition)                                                                         \
  do {                                                                                           \
    if (!(condition)) {                                                                          \
      dprintf(report_fd, "%s:%d: %s is false (last bail: %s)\n", __FILE__, __LINE__, #condition, \
              vfs_bail_reason());                                                                \
      _exit(1);                                                                                  \
    }                                                                                            \
  } while (0)

#define PADDED_CALL(number, a, b, c, d, e, f, ...) \
  (&(struct call){number, {(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)}})

// CALL(read, fd, buffer, bytes) is a pointer to that call.
#define CALL(name, ...) PADDED_CALL(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define VIRTUAL(...) vfs_call(CALL(__VA_ARGS__))

// The input is `input_name` in the working directory, and the campaign's folder is "campaign".
void begin_set_up(const char *input_name, bool input_is_stdin);

// The same without a set-up.
void start_vfs(const char *input_name, bool input_is_stdin);

// On the real disk.
void write_file(const char *path, const void *data, size_t bytes);
