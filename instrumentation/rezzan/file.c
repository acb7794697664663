#include "rezzan/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/memory.h"

#define MAX_FILE_BYTES (16UL << 20)

// Most texts are short, and a mapping for each would make every fork slower.
char *file_keep_text(const char *text) {
  static char store[1024];
  static size_t used;
  size_t bytes = string_length(text) + 1;
  bool fits = bytes <= sizeof store - used;
  char *copy = fits ? store + used : (char *)memory_map(bytes);
  if (fits) used += bytes;
  if (copy) bytes_copy(copy, text, bytes);
  return copy;
}

// The size is not asked for, because a pipe has none.
static long read_all(long descriptor, char *buffer) {
  size_t used = 0;
  while (used < MAX_FILE_BYTES) {
    long got = raw_syscall(SYS_read, descriptor, buffer + used, MAX_FILE_BYTES - used);
    if (got == 0) return string_length(buffer) == used ? 0 : -EILSEQ;
    if (got < 0 && got != -EINTR) return got;
    if (got > 0) used += got;
  }
  return -EFBIG;
}

long file_read_text(const char *path, char **text) {
  long descriptor = raw_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return descriptor;
  char *buffer = (char *)memory_map(MAX_FILE_BYTES);
  long error = buffer ? read_all(descriptor, buffer) : -ENOMEM;
  raw_syscall(SYS_close, descriptor);
  if (!error && !(*text = file_keep_text(string_after(buffer, "\xef\xbb\xbf") ?: buffer)))
    error = -ENOMEM;
  if (buffer) memory_unmap((uintptr_t)buffer, MAX_FILE_BYTES);
  return error;
}

const char *file_problem(long error) {
  switch (-error) {
    case ENOENT: return "there is no such file";
    case EACCES: return "permission is denied";
    case EISDIR: return "it is a folder";
    case EFBIG: return "it has 16 MiB or more";
    case EILSEQ: return "it is not UTF-8 text";
    case ENOMEM: return "memory has run out";
    default: return "it cannot be read";
  }
}

const char *file_program_name(void) {
  const char *name = (const char *)getauxval(AT_EXECFN);
  for (const char *c = name; *c; c++)
    if (*c == '/') name = c + 1;
  return name;
}
