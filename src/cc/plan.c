#include "cc/plan.h"

#include <stdlib.h>
#include <unistd.h>

#include "cc/link_inputs.h"
#include "cc/response_file.h"
#include "cc/undefined_symbols.h"
#include "cc/version_script.h"
#include "common/alloc.h"
#include "common/engine.h"
#include "common/paths.h"
#include "rezzan_abi.h"

#define PASS "rezzan-pass.so"
#define PROGRAM_RUNTIME "rezzan-rt.o"
#define LIBM_INTERCEPTORS "rezzan-libm.o"
#define PROGRAM_EXPORTS "rezzan-rt.exports"
#define LOAD_PASS (PASS_LLVM_VERSION < 15 ? "-mllvm=-load=" : "--load-pass-plugin=")
// libtool records every *.o in the output of `-shared -v`, and would link it a second time.
#define LIBRARY_RUNTIME "rezzan-library.input"
#define PLAIN_COOKIES "rezzan-plain-cookies.input"

// Each of these brings its own allocator or its own layout of the stack.
static char *const rival_sanitizers[] = {"kernel-address",
                                         "hwaddress",
                                         "kernel-hwaddress",
                                         "memory",
                                         "kernel-memory",
                                         "thread",
                                         "dataflow",
                                         "scudo",
                                         "safe-stack",
                                         "type",
                                         "numerical",
                                         "realtime",
                                         NULL};

static void refuse_the_impossible(const struct invocation *invocation) {
  for (char *const *rival = rival_sanitizers; *rival; rival++)
    if (string_list_contains(&invocation->sanitizers.others, *rival))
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

static void add_for_front_end(struct string_list *arguments, const char *option,
                              const char *value) {
  char *argument = checked_format("%s%s", option, value);
  string_list_add_all(arguments, (char *[]){"-Xclang", argument, NULL});
  free(argument);
}

// Later engines take the word by itself for a build with ASan. The joined form needs clang 16.
#if PASS_LLVM_VERSION >= 16
#define FRONT_END_ASAN "-Xclang=-fsanitize=address"
#else
#define FRONT_END_ASAN "-Xclang -fsanitize=address"
#endif

// These are what the driver passes on for -fsanitize=address. Only with them does clang mark
// scopes, cookies and exempt functions. The driver itself does not see the flag, so it links no
// runtime, and our pass leaves nothing for ASan's to do.
static void add_compile_flags(struct string_list *arguments, const struct sanitizer_flags *asked) {
  string_list_add(arguments, "--start-no-unused-arguments");
  add_library_file(arguments, "-fpass-plugin=", PASS);
  if (!(asked->pass_flags & REZZAN_UNCHECKED)) {
    string_list_add_split(arguments,
                          FRONT_END_ASAN
                          " -Xclang -fno-assume-sane-operator-new"
                          " -Xclang -mllvm -Xclang -asan-globals=0",
                          " ");
    if (!(asked->pass_flags & REZZAN_NO_SCOPES))
      add_for_front_end(arguments, "-fsanitize-address-use-after-scope", "");
    for (size_t i = 0; i < asked->ignore_lists.count; i++) {
      const char *path = asked->ignore_lists.items[i];
      if (access(path, R_OK) != 0) fail("cannot read the ignore list '%s': %m", path);
      add_for_front_end(arguments, "-fsanitize-ignorelist=", path);
    }
  }
  string_list_add(arguments, "--end-no-unused-arguments");
}

static void add_user_arguments(struct string_list *arguments, struct invocation *invocation) {
  struct string_list *given = &invocation->arguments;
  if (invocation->link == LINK_SHARED) undefined_symbols_allow(given);
  if (invocation->link == LINK_PROGRAM) {
    char *exports = paths_library_file(PROGRAM_EXPORTS);
    version_scripts_amend(given, exports);
    free(exports);
  }
  response_files_fold(arguments, given);
}

static void add_program_flags(struct string_list *arguments, const struct invocation *invocation,
                              bool is_cxx) {
  add_for_linker(arguments, "", PROGRAM_RUNTIME);
  add_for_linker(arguments, "--dynamic-list=", PROGRAM_EXPORTS);
  if (is_cxx || invocation->sanitizers.names_address ||
      string_list_contains(&invocation->link_words, "-lm"))
    add_for_linker(arguments, "", LIBM_INTERCEPTORS);
  // libFuzzer saves its input in this callback, and brings UBSan's runtime, whose definition wins.
  string_list_add(arguments, "-Wl,--wrap=__sanitizer_set_death_callback");
  if (invocation->sanitizers.finds_leaks)
    string_list_add(arguments, "-Wl,--defsym=" REZZAN_LINK_LEAKS "=__rezzan_add_module");
  // The runtime's operator new displaces the library's, which would have brought these along.
  if (is_cxx && invocation->has_static_cxx_library)
    string_list_add(
        arguments,
        "-Wl,-u,_ZSt17__throw_bad_allocv,-u,_ZSt15get_new_handlerv,-u,__cxa_begin_catch");
  // ASan's runtime brings these, so a project that is always built with it may never ask for them.
  if (invocation->sanitizers.names_address)
    string_list_add(arguments, "-Wl,--push-state,--as-needed,-lm,-lresolv,--pop-state");
}

// These follow the user's inputs, so that a malloc in one of their archives is still pulled in.
static void add_link_flags(struct string_list *arguments, const struct invocation *invocation,
                           const struct plan_request *request) {
  struct link_inputs inputs = link_inputs_examine(invocation, request->coverage_at_link);
  link_inputs_warn(&inputs);
  string_list_free(&inputs.unchecked);
  if (request->coverage_at_link) add_for_linker(arguments, LOAD_PASS, PASS);
  if (invocation->link == LINK_SHARED) add_for_linker(arguments, "", LIBRARY_RUNTIME);
  if (invocation->link == LINK_PROGRAM) add_program_flags(arguments, invocation, request->is_cxx);
  if (inputs.reads_cookies) add_for_linker(arguments, "", PLAIN_COOKIES);
}

struct plan plan_make(struct invocation *invocation, const struct plan_request *request) {
  struct plan plan = {.pass_flags = invocation->sanitizers.pass_flags};
  if (request->mode != REZZAN_LITE) plan.pass_flags |= REZZAN_BYTE_PRECISE;
  if (request->coverage_at_link && !invocation->avoids_full_lto) plan.pass_flags |= REZZAN_AT_LINK;
  if (invocation->has_inputs) {
    refuse_the_impossible(invocation);
    add_compile_flags(&plan.arguments, &invocation->sanitizers);
  }
  add_user_arguments(&plan.arguments, invocation);
  if (invocation->link != LINK_NOTHING) add_link_flags(&plan.arguments, invocation, request);
  return plan;
}

void plan_execute(const struct plan *plan, const char *path, const char *name) {
  setenv(REZZAN_FLAGS_VARIABLE, checked_format("%u", plan->pass_flags), true);
  struct string_list argv = {0};
  string_list_add(&argv, name);
  string_list_add_all(&argv, plan->arguments.items);
  engine_exec(path, argv.items);
}
