#include "cc/link_inputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "cc/child.h"
#include "cc/response_file.h"
#include "common/alloc.h"
#include "rezzan_abi.h"

#define NM (PASS_LLVM_BINDIR "/llvm-nm")
#define MAX_NAMED 10

// One object file, also inside an archive, or one shared library.
struct object {
  char *name;
  bool has_coverage, has_checks, deletes_arrays;
};

static bool is_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_shared_library(const char *path) {
  return has_suffix(path, ".so") || strstr(basename(path), ".so.");
}

// Only in the folders that the command names: the system's libraries have no coverage.
static char *find_library(const struct invocation *invocation, const char *name, bool is_static) {
  for (size_t i = 0; i < invocation->library_folders.count; i++) {
    const char *folder = invocation->library_folders.items[i];
    for (int archive = is_static; archive <= 1; archive++) {
      char *path = name[0] == ':'
                       ? checked_format("%s/%s", folder, name + 1)
                       : checked_format("%s/lib%s.%s", folder, name, archive ? "a" : "so");
      if (is_file(path)) return path;
      free(path);
    }
  }
  return NULL;
}

static void read_symbol(struct object *object, const char *line, bool coverage_at_link) {
  const char *symbol = strrchr(line, ' ') + 1;
  bool is_bitcode = line[0] == '-', is_undefined = line[0] == ' ';
  object->has_checks |= after_prefix(symbol, "__rezzan_") != NULL;
  object->has_coverage |= is_bitcode && coverage_at_link;
  if (!is_undefined) return;
  object->has_coverage |=
      equals(symbol, "__afl_area_ptr") || equals(symbol, "__sanitizer_cov_trace_pc_guard_init");
  object->deletes_arrays |= after_prefix(symbol, REZZAN_ARRAY_DELETE_PREFIX) != NULL;
}

static void finish_object(struct link_inputs *inputs, struct object *object) {
  if (object->has_coverage && !object->has_checks)
    string_list_add(&inputs->unchecked, object->name);
  inputs->reads_cookies |= object->deletes_arrays && !object->has_checks;
  free(object->name);
  *object = (struct object){0};
}

// A line is `OBJECT: ADDRESS TYPE SYMBOL`, where the address is 16 digits, dashes or spaces.
static char *split_line(char *line) {
  enum { FIELDS_BYTES = sizeof ": 0123456789abcdef T" - 1 };
  line[strcspn(line, "\n")] = '\0';
  char *space = strrchr(line, ' ');
  if (!space || space - line <= FIELDS_BYTES || space[-FIELDS_BYTES] != ':') return NULL;
  space[-FIELDS_BYTES] = '\0';
  return space - FIELDS_BYTES + 2;
}

// What llvm-nm cannot read, such as a source file or a linker script, is for the compiler to judge.
static void examine(struct link_inputs *inputs, const struct string_list *files, char *table,
                    bool coverage_at_link) {
  if (!files->count) return;
  char *list = response_file_lend(files->items);
  struct child nm = child_start((char *[]){NM, "--print-file-name", "--no-sort", table, list, NULL},
                                ERRORS_DISCARDED);
  struct object object = {0};
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, nm.output) > 0;) {
    const char *fields = split_line(line);
    if (!fields) continue;
    if (object.name && !equals(object.name, line)) finish_object(inputs, &object);
    if (!object.name) object.name = checked_strdup(line);
    read_symbol(&object, fields, coverage_at_link);
  }
  finish_object(inputs, &object);
  child_finish(nm);
  free(line);
  free(list);
}

// Starting llvm-nm costs as much as a small link, so it is not asked about sources.
static bool may_have_symbols(const char *path) {
  static const char *const starts[] = {"\177ELF", "!<arch>", "!<thin>", "BC\300\336", NULL};
  char start[8] = "";
  FILE *file = is_file(path) ? fopen(path, "re") : NULL;
  if (!file) return false;
  bool found = false;
  if (fread(start, 1, sizeof start - 1, file))
    for (const char *const *each = starts; *each; each++)
      found |= after_prefix(start, *each) != NULL;
  fclose(file);
  return found;
}

struct link_inputs link_inputs_examine(const struct invocation *invocation, bool coverage_at_link) {
  struct string_list objects = {0}, libraries = {0};
  bool is_static = false;
  for (size_t i = 0; i < invocation->link_words.count; i++) {
    const char *word = invocation->link_words.items[i], *name = after_prefix(word, "-l");
    if (equals(word, "-Bstatic") || equals(word, "-Bdynamic")) is_static = equals(word, "-Bstatic");
    char *path = name ? find_library(invocation, name, is_static) : checked_strdup(word);
    if (path && path[0] != '-' && may_have_symbols(path))
      string_list_add(is_shared_library(path) ? &libraries : &objects, path);
    free(path);
  }
  struct link_inputs inputs = {0}, shared = {0};
  examine(&inputs, &objects, "--extern-only", coverage_at_link);
  // The runtime asks shared libraries about cookies itself.
  examine(&shared, &libraries, "--dynamic", false);
  string_list_add_all(&inputs.unchecked, shared.unchecked.items);
  string_list_free(&shared.unchecked);
  string_list_free(&objects);
  string_list_free(&libraries);
  return inputs;
}

void link_inputs_warn(const struct link_inputs *inputs) {
  size_t count = inputs->unchecked.count;
  for (size_t i = 0; i < count && i < MAX_NAMED; i++)
    message_warning("'%s' has coverage but none of ReZZan's checks", inputs->unchecked.items[i]);
  if (count > MAX_NAMED) message_warning("%zu more objects have none", count - MAX_NAMED);
  if (count)
    message_hint("compile again with AFL_USE_REZZAN set, after cleaning the build and any ccache");
}
