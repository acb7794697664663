#include "tools/script.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/string_list.h"

// A shell script may use the descriptors below 10 by number.
enum { SCRIPT_FIRST_FREE_FD = 64 };

struct script_kind script_examine(const char *script) {
  char *text = NULL;
  size_t capacity = 0;
  FILE *file = fopen(script, "re");
  if (!file || getdelim(&text, &capacity, '\0', file) < 0) fail("cannot read '%s'", script);
  fclose(file);
  struct script_kind kind = {.has_timeout = strstr(text, "timeout = \"5000\"") != NULL,
                             .skips_empty_inputs = strstr(text, "grep -Ev '^0'") != NULL};
  text[strcspn(text, "\n")] = '\0';
  kind.is_for_awk = has_suffix(text, " sh") || has_suffix(text, "/sh");
  free(text);
  return kind;
}

// The version for bash searches PATH, and that for Python AFL_PATH.
static void lead_to(const char *folder) {
  const char *rest = getenv("PATH");
  char *path = checked_format("%s:%s", folder, rest ? rest : "/usr/bin:/bin");
  setenv("PATH", path, true);
  setenv("AFL_PATH", folder, true);
  setenv(SCRIPT_PROFILE_ENV, "1", true);
  free(path);
}

// The scripts pass the path of afl-showmap to a shell as it is, and PATH cannot hold a colon. A
// descriptor of this process, which becomes the script, has a harmless name.
static char *our_folder(void) {
  char *program = realpath("/proc/self/exe", NULL);
  int fd = program ? open(dirname(program), O_RDONLY | O_DIRECTORY) : -1;
  int kept = fd < 0 ? fd : fcntl(fd, F_DUPFD, SCRIPT_FIRST_FREE_FD);
  if (kept < 0) fail("cannot open the folder of afl-showmap: %s", strerror(errno));
  close(fd);
  free(program);
  return checked_format("/proc/%d/fd/%d", getpid(), kept);
}

void script_exec(const char *script, struct script_kind kind, char *const *arguments) {
  char *folder = our_folder();
  lead_to(folder);
  struct string_list command = {0};
  // That version looks beside its own name first.
  if (kind.is_for_awk) {
    char *name = checked_format("%s/afl-cmin", folder);
    string_list_add_all(&command,
                        (char *[]){"/bin/sh", "-c", "script=$1; shift; . \"$script\"", name, NULL});
  }
  string_list_add(&command, script);
  string_list_add_all(&command, arguments + 1);
  execv(command.items[0], command.items);
  fail("cannot run '%s': %s", script, strerror(errno));
}
