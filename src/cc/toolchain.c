#include "cc/toolchain.h"

#include <stdlib.h>

#include "cc/child.h"
#include "common/message.h"
#include "common/paths.h"
#include "common/string_list.h"

#define UNKNOWN_VERSION 0

// The number after the last `label` in what `program option` prints.
static long reported_version(const char *program, const char *option, const char *label) {
  // From 5.00c, afl-cc prints its help on standard error.
  struct child child =
      child_start((char *[]){(char *)program, (char *)option, NULL}, ERRORS_IN_OUTPUT);
  long version = UNKNOWN_VERSION;
  for (char line[1024]; fgets(line, sizeof line, child.output);) {
    const char *found = strstr(line, label);
    if (found) version = strtol(found + strlen(label), NULL, 10);
  }
  child_finish(child);
  return version;
}

void toolchain_check_engine(const char *path) {
  long version = reported_version(path, "-h", "afl-cc LLVM version ");
  if (version == PASS_LLVM_VERSION) return;
  if (version == UNKNOWN_VERSION) {
    message_error("ReZZan needs the LLVM mode of AFL++, which '%s' does not report", path);
    fail_with_hint("install an AFL++ built with LLVM %d, and choose it with AFL_REWIND_ENGINE",
                   PASS_LLVM_VERSION);
  }
  message_error("'%s' uses LLVM %ld, but the ReZZan pass was built for LLVM %d", path, version,
                PASS_LLVM_VERSION);
  fail_with_hint(
      "choose an AFL++ built with LLVM %d with AFL_REWIND_ENGINE, or rebuild afl-rewind with "
      "'make clean all LLVM_VERSION=%ld'",
      PASS_LLVM_VERSION, version);
}

// Starting clang only to ask for its version costs as much as a small compilation.
static bool is_the_pass_compiler(const char *compiler) {
  char *found = strchr(compiler, '/') ? NULL : paths_search(compiler, paths_is_program);
  bool same = paths_same_file(found ?: compiler, PASS_LLVM_BINDIR "/clang");
  free(found);
  return same;
}

void toolchain_check_override(const char *variable) {
  const char *compiler = getenv(variable);
  if (!compiler || is_the_pass_compiler(compiler)) return;
  if (reported_version(compiler, "--version", "clang version ") != PASS_LLVM_VERSION)
    fail("ReZZan needs clang %d, and %s='%s' is not that: change or unset %s", PASS_LLVM_VERSION,
         variable, compiler, variable);
}
