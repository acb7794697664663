#include "cc/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/alloc.h"

char *text_file_read(const char *path) {
  FILE *stream = fopen(path, "re");
  if (!stream) return NULL;
  char *text = NULL;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', stream) < 0) {
    free(text);
    text = checked_strdup("");
  }
  fclose(stream);
  return text;
}

char *text_file_lend(const char *text) {
  int fd = memfd_create("afl-rewind", 0);
  if (fd < 0 || dprintf(fd, "%s", text) < 0) fail("cannot create a file in memory: %m");
  return checked_format("/proc/self/fd/%d", fd);
}
