#include "cc/plan.h"

#include <stdlib.h>

#include "cc/version_script.h"
#include "common/alloc.h"
#include "common/engine.h"
#include "common/paths.h"

#define PASS "rezzan-pass.so"
#define PROGRAM_RUNTIME "rezzan-rt.o"
#define PROGRAM_EXPORTS "rezzan-rt.exports"
// libtool records every *.o in the output of `-shared -v`, and would link it a second time.
#define LIBRARY_RUNTIME "rezzan-library.input"

// Each of these brings its own allocator or its own layout of the stack.
static char *const rival_sanitizers[] = {
    "address",  "kernel-address", "hwaddress",  "kernel-hwaddress",
    "memory",   "kernel-memory",  "thread",     "leak",
    "dataflow", "scudo",          "safe-stack", NULL};

static void refuse_the_impossible(const struct invocation *invocation) {
  for (char *const *rival = rival_sanitizers; *rival; rival++)
    if (string_list_contains(&invocation->sanitizers, *rival))
      fail("ReZZan cannot be combined with -fsanitize=%s: both take over the program's memory",
           *rival);
  if (invocation->foreign_target)
    fail("ReZZan cannot build for '%s': it supports only x86-64 Linux with glibc",
         invocation->foreign_target);
  if (invocation->static_link && invocation->link == LINK_PROGRAM)
    fail("ReZZan cannot link with %s: it needs the dynamic loader to stand in for libc's functions",
         invocation->static_link);
  if (invocation->without_plugins)
    fail("ReZZan cannot compile with %s: clang would skip the pass that adds the checks",
         invocation->without_plugins);
  if (invocation->without_value) fail("argument to '%s' is missing", invocation->without_value);
}

static void add_library_file(struct string_list *arguments, const char *option, const char *name) {
  char *path = paths_library_file(name);
  char *argument = checked_format("%s%s", option, path);
  string_list_add(arguments, argument);
  free(argument);
  free(path);
}

// Unlike -Wl, this leaves commas in our path alone; unlike a plain input, it is exempt from -x.
static void add_for_linker(struct string_list *arguments, const char *option, const char *name) {
  string_list_add(arguments, "-Xlinker");
  add_library_file(arguments, option, name);
}

// Only under a sanitizer's flag does clang mark scopes and no_sanitize functions. The driver does
// not see the flag, so it links no runtime, and our pass leaves nothing for ASan's to do.
static void add_compile_flags(struct string_list *arguments) {
  string_list_add(arguments, "--start-no-unused-arguments");
  add_library_file(arguments, "-fpass-plugin=", PASS);
  string_list_add_split(arguments,
                        "-Xclang -fsanitize=kernel-address"
                        " -Xclang -fsanitize-address-use-after-scope"
                        " -Xclang -mllvm -Xclang -asan-globals=0",
                        " ");
  string_list_add(arguments, "--end-no-unused-arguments");
}

// Response files stay as they are where they can: their words may not fit on a command line.
static void add_user_arguments(struct string_list *arguments, struct invocation *invocation,
                               char *const *given) {
  bool amended = false;
  if (invocation->link == LINK_PROGRAM) {
    char *exports = paths_library_file(PROGRAM_EXPORTS);
    amended = version_scripts_amend(&invocation->arguments, exports);
    free(exports);
  }
  string_list_add_all(arguments,
                      amended || invocation->drained_pipe ? invocation->arguments.items : given);
}

// These follow the user's inputs, so that a malloc in one of their archives is still pulled in.
static void add_link_flags(struct string_list *arguments, enum link_kind link, bool loads_pass) {
  if (loads_pass) add_for_linker(arguments, "-mllvm=-load=", PASS);
  if (link == LINK_SHARED) add_for_linker(arguments, "", LIBRARY_RUNTIME);
  if (link == LINK_PROGRAM) {
    add_for_linker(arguments, "", PROGRAM_RUNTIME);
    add_for_linker(arguments, "--dynamic-list=", PROGRAM_EXPORTS);
  }
}

struct plan plan_make(struct invocation *invocation, const struct plan_request *request) {
  struct plan plan = {
      .lite = request->mode == REZZAN_LITE,
      .checks_at_link = request->coverage_at_link && !invocation->avoids_full_lto,
  };
  if (invocation->has_inputs) {
    refuse_the_impossible(invocation);
    add_compile_flags(&plan.arguments);
  }
  add_user_arguments(&plan.arguments, invocation, request->arguments);
  if (invocation->link != LINK_NOTHING)
    add_link_flags(&plan.arguments, invocation->link, request->coverage_at_link);
  return plan;
}

static void tell_pass(const char *variable, bool on) {
  if (on)
    setenv(variable, "1", true);
  else
    unsetenv(variable);
}

void plan_execute(const struct plan *plan, const char *path, const char *name) {
  tell_pass("REZZAN_PASS_LITE", plan->lite);
  tell_pass("REZZAN_PASS_AT_LINK", plan->checks_at_link);
  struct string_list argv = {0};
  string_list_add(&argv, name);
  string_list_add_all(&argv, plan->arguments.items);
  engine_exec(path, argv.items);
}
