#include "common/program.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/paths.h"

struct program program_map(const char *name) {
  struct program program = {.path = strchr(name, '/') ? checked_strdup(name)
                                                      : paths_search(name, paths_is_program)};
  int fd = program.path ? open(program.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (fd < 0) return program;
  struct stat status = {0};
  fstat(fd, &status);
  const char *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (bytes != MAP_FAILED) program.bytes = bytes, program.size = status.st_size;
  return program;
}

bool program_mentions(const struct program *program, const char *name) {
  if (!program->bytes) return false;
  const char *end = program->bytes + program->size;
  for (const char *at = program->bytes;
       (at = memmem(at + 1, end - at - 1, name, strlen(name) + 1));)
    if (!isalnum((unsigned char)at[-1]) && at[-1] != '_') return true;
  return false;
}

void program_unmap(struct program *program) {
  if (program->bytes) munmap((void *)program->bytes, program->size);
  free(program->path);
}
