#include "rewind/origin/environment.h"

#include <unistd.h>

#include "base/bytes.h"
#include "control.h"

static char **find(char **variables, const char *name) {
  for (char **entry = variables; entry && *entry; entry++) {
    const char *rest = string_after(*entry, name);
    if (rest && *rest == '=') return entry;
  }
  return NULL;
}

char *environment_find(char **variables, const char *name) {
  char **entry = find(variables, name);
  return entry ? *entry + string_length(name) + 1 : NULL;
}

// Closes the gap from the front, because programs find the auxiliary vector behind the last entry.
static void remove_variable(const char *name) {
  char **entry = find(environ, name);
  if (!entry) return;
  for (; entry > environ; entry--) entry[0] = entry[-1];
  environ++;
}

static size_t first_item_length(const char *list) {
  size_t length = 0;
  while (list[length] && list[length] != ':' && list[length] != ' ') length++;
  return length;
}

static void remove_first_item(const char *name) {
  char *list = environment_find(environ, name);
  if (!list) return;
  const char *rest = list + first_item_length(list);
  if (*rest && rest[1]) {
    bytes_copy(list, rest + 1, string_length(rest));
  } else {
    remove_variable(name);
  }
}

void environment_remove_ours(void) {
  if (!environment_find(environ, CONTROL_ENV)) return;
  const char *asan = environment_find(environ, "ASAN_OPTIONS");
  remove_variable(CONTROL_ENV);
  if (asan && string_after(asan, CONTROL_ASAN_OPTION)) remove_first_item("ASAN_OPTIONS");
  remove_first_item("LD_PRELOAD");
}
