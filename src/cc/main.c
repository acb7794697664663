// afl-cc, under all of the engine's names for it. It hands the command line to the engine, with
// the sanitizer's flags added if AFL_USE_REZZAN asks for them and unchanged otherwise.

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cc/engine_mode.h"
#include "cc/plan.h"
#include "cc/toolchain.h"
#include "common/engine.h"
#include "common/message.h"

// What the engine offers a harness under AFL_USE_LSAN. Its own leak check ends with LSan's status,
// which it takes for a crash only in a program that has LSan.
static char *const leak_macros[] = {
    "-includesanitizer/lsan_interface.h",
    "-D__AFL_LEAK_CHECK()={ if (__lsan_do_recoverable_leak_check()) __builtin_abort(); }",
    "-D__AFL_LSAN_OFF()=__lsan_disable();", "-D__AFL_LSAN_ON()=__lsan_enable();", NULL};

// The engine takes its mode from argv[0], so its afl-cc serves for names that it has no link for.
static char *find_compiler(const char *name) {
  char *path = after_prefix(name, "afl-") ? engine_lookup(name) : NULL;
  return path ?: engine_find("afl-cc");
}

static bool is_script(const char *path) {
  char start[3] = "";
  FILE *stream = fopen(path, "re");
  if (!stream) return false;
  bool found = fgets(start, sizeof start, stream) && equals(start, "#!");
  fclose(stream);
  return found;
}

// Upstream's afl-clang rewrites assembly, but Debian's is a script that runs plain afl-cc.
static const char *effective_name(const char *name, const char *path) {
  bool is_afl_clang = equals(name, "afl-clang") || equals(name, "afl-clang++");
  return is_afl_clang && is_script(path) ? "afl-cc" : name;
}

static void refuse_unfit_engine(const char *name, const char *path, struct engine_choice choice) {
  if (choice.mode == ENGINE_WITHOUT_LLVM)
    fail(
        "ReZZan is an LLVM pass, and %s selects a mode without LLVM: use afl-clang-fast or "
        "afl-clang-lto",
        choice.cause);
  // The engine turns these on whatever their value.
  static const char *const rivals[] = {"AFL_USE_MSAN", "AFL_USE_TSAN", NULL};
  for (const char *const *rival = rivals; *rival; rival++)
    if (getenv(*rival))
      fail(
          "AFL_USE_REZZAN cannot be combined with %s: both take over the program's memory, so "
          "unset one",
          *rival);
  toolchain_check_engine(path);
  toolchain_check_override(has_suffix(name, "++") ? "AFL_CXX" : "AFL_CC");
}

// The engine would link ASan's runtime or LSan's for these. We add the rest of what it adds.
static void take_over_variables(struct invocation *invocation) {
  invocation->sanitizers.names_address |= getenv("AFL_USE_ASAN") != NULL;
  invocation->sanitizers.finds_leaks |= getenv("AFL_USE_LSAN") != NULL;
  struct string_list added = {0};
  if (invocation->sanitizers.names_address) string_list_add(&added, "-U_FORTIFY_SOURCE");
  if (getenv("AFL_USE_LSAN")) string_list_add_all(&added, leak_macros);
  if (invocation->has_inputs && !invocation->without_value && added.count) {
    string_list_add(&invocation->arguments, "--start-no-unused-arguments");
    string_list_add_all(&invocation->arguments, added.items);
    string_list_add(&invocation->arguments, "--end-no-unused-arguments");
  }
  string_list_free(&added);
  unsetenv("AFL_USE_ASAN");
  unsetenv("AFL_USE_LSAN");
}

int main(int argc, char **argv) {
  // Given a name without a folder, the engine looks for its files beside its real executable.
  char *name = argv[0] = program_invocation_short_name;
  enum rezzan_mode mode = settings_get()->use_rezzan;
  char *path = find_compiler(name);
  if (mode == REZZAN_OFF || argc < 2) engine_exec(path, argv);

  struct invocation invocation = invocation_parse(argv + 1);
  struct engine_choice choice = engine_choose(effective_name(name, path), &invocation.arguments);
  if (choice.mode == ENGINE_PLAIN) engine_exec(path, argv);
  if (invocation.has_inputs) refuse_unfit_engine(name, path, choice);
  take_over_variables(&invocation);

  struct plan_request request = {mode, has_suffix(name, "++"), choice.mode == ENGINE_LTO};
  struct plan plan = plan_make(&invocation, &request);
  // The engine overlooks a joined -xc, and would have its runtime compiled as C.
  if (invocation.has_language) string_list_add_split(&plan.arguments, "-x none", " ");
  plan_execute(&plan, path, name);
}
