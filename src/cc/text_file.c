#include "cc/text_file.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/alloc.h"
#include "common/string_list.h"

static char *from_utf16(const char *path, char *bytes, size_t count) {
  size_t room = 2 * count;
  char *text = checked_calloc(room + 1, 1), *end = text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == (iconv_t)-1 || iconv(converter, &bytes, &count, &end, &room) == (size_t)-1)
    fail("cannot read '%s' as UTF-16: %m", path);
  iconv_close(converter);
  return text;
}

char *text_file_read(const char *path) {
  FILE *stream = fopen(path, "re");
  if (!stream) return NULL;
  char *bytes = NULL;
  size_t count = 0;
  for (size_t capacity = BUFSIZ; !feof(stream) && !ferror(stream); capacity *= 2) {
    bytes = checked_realloc(bytes, capacity + 1, 1);
    count += fread(bytes + count, 1, capacity - count, stream);
  }
  fclose(stream);
  if (!bytes) return checked_strdup("");
  bytes[count] = '\0';
  bool is_utf16 = after_prefix(bytes, "\xff\xfe") || after_prefix(bytes, "\xfe\xff");
  char *text = is_utf16 ? from_utf16(path, bytes, count)
                        : checked_strdup(after_prefix(bytes, "\xef\xbb\xbf") ?: bytes);
  free(bytes);
  return text;
}

char *text_file_lend(const char *text) {
  int fd = memfd_create("afl-rewind", 0);
  if (fd < 0 || dprintf(fd, "%s", text) < 0) fail("cannot create a file in memory: %m");
  return checked_format("/proc/self/fd/%d", fd);
}
