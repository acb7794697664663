#include "rewind/environment.h"

#include <unistd.h>

#include "base/bytes.h"
#include "control.h"

static char **find(const char *name) {
  for (char **entry = environ; entry && *entry; entry++) {
    const char *rest = string_after(*entry, name);
    if (rest && *rest == '=') return entry;
  }
  return NULL;
}

const char *environment_get(const char *name) {
  char **entry = find(name);
  return entry ? *entry + string_length(name) + 1 : NULL;
}

// Closes the gap from the front, because programs find the auxiliary vector behind the last entry.
static void remove_variable(const char *name) {
  char **entry = find(name);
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
  char *list = (char *)environment_get(name);
  if (!list) return;
  const char *rest = list + first_item_length(list);
  if (*rest && rest[1]) {
    bytes_copy(list, rest + 1, string_length(rest));
  } else {
    remove_variable(name);
  }
}

void environment_remove_ours(void) {
  // The engine copies the first of these to the other two.
  static const char *const copies[] = {"AFL_PRELOAD", "DYLD_INSERT_LIBRARIES"};
  const char *preload = environment_get("LD_PRELOAD");
  const char *asan = environment_get("ASAN_OPTIONS");
  remove_variable(CONTROL_ENV);
  if (asan && string_after(asan, CONTROL_ASAN_OPTION)) remove_first_item("ASAN_OPTIONS");
  if (!preload) return;
  for (size_t i = 0; i < COUNT_OF(copies); i++) {
    const char *copy = environment_get(copies[i]);
    if (copy && string_equal(copy, preload)) remove_first_item(copies[i]);
  }
  remove_first_item("LD_PRELOAD");
}
