#include "common/engine.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/paths.h"
#include "common/settings.h"

#define MARK "afl-rewind front end"

// Every program that links this file carries the mark in an ELF note. Linkers put notes in the
// first page and strip keeps them, so one read recognises any copy or version of our commands.
static const struct {
  Elf64_Nhdr header;
  char owner[(sizeof MARK + 3) / 4 * 4];
} note __attribute__((section(".note.afl-rewind"), aligned(4), used)) = {
    .header = {.n_namesz = sizeof MARK}, .owner = MARK};

static bool is_ours(const char *path) {
  char page[4096];
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  ssize_t length = read(fd, page, sizeof page);
  close(fd);
  return length > 0 && memmem(page, length, note.owner, sizeof MARK);
}

static bool is_engine(const char *path) { return paths_is_program(path) && !is_ours(path); }

static char *lookup_in(const char *folder, const char *name) {
  char *path = checked_format("%s/%s", folder, name);
  if (is_engine(path)) return path;
  free(path);
  return NULL;
}

char *engine_lookup(const char *name) {
  const char *chosen = settings_get()->engine_folder;
  if (chosen) return lookup_in(chosen, name);
  char *path = paths_search(name, is_engine);
  if (!path) path = lookup_in("/usr/local/bin", name);
  if (!path) path = lookup_in("/usr/bin", name);
  return path;
}

char *engine_find(const char *name) {
  char *path = engine_lookup(name);
  if (path) return path;
  const char *chosen = settings_get()->engine_folder;
  if (chosen)
    message_error("AFL_REWIND_ENGINE is '%s', which holds no %s of AFL++", chosen, name);
  else
    message_error("cannot find the %s of AFL++ on PATH", name);
  fail_with_hint(
      "install AFL++ (sudo apt-get install afl++), or set AFL_REWIND_ENGINE to the folder that "
      "holds its commands");
}

void engine_exec(const char *path, char *const *argv) {
  settings_get();
  execv(path, argv);
  fail("cannot run '%s': %s", path, strerror(errno));
}
