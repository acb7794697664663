#include "common/paths.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/string_list.h"

char *paths_library_file(const char *name) {
  char *executable = realpath("/proc/self/exe", NULL);
  if (!executable) fail("cannot resolve /proc/self/exe: %s", strerror(errno));
  const char *folder = dirname(executable);
  bool is_inside = has_suffix(folder, "/lib/afl-rewind");
  char *path = is_inside ? checked_format("%s/%s", folder, name)
                         : checked_format("%s/lib/afl-rewind/%s", dirname(executable), name);
  free(executable);
  if (access(path, R_OK) != 0) {
    message_error("cannot read '%s': %s", path, strerror(errno));
    fail_with_hint("keep bin/ and lib/ of afl-rewind together, or link to the commands in bin/");
  }
  return path;
}

bool paths_is_program(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool paths_same_file(const char *left, const char *right) {
  struct stat a, b;
  return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

char *paths_search(const char *name, bool (*accept)(const char *path)) {
  for (const char *folder = getenv("PATH"); folder;) {
    int length = (int)strcspn(folder, ":");
    // An empty entry stands for the working directory.
    char *path = checked_format("%.*s/%s", length ? length : 1, length ? folder : ".", name);
    if (accept(path)) return path;
    free(path);
    folder = folder[length] ? folder + length + 1 : NULL;
  }
  return NULL;
}

char *paths_absolute(const char *path) {
  if (*path == '/') return checked_strdup(path);
  char *cwd = getcwd(NULL, 0);
  if (!cwd) fail("cannot find the working directory: %s", strerror(errno));
  char *absolute = checked_format("%s/%s", cwd, path);
  free(cwd);
  return absolute;
}
