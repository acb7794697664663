// The engine's other commands. One program serves under all their names: it hides our variables, at
// which the engine would warn and pause, and becomes the engine's command. To afl-showmap, afl-tmin
// and afl-cmin it adds -P profile.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/engine.h"
#include "common/engine_environment.h"
#include "common/message.h"
#include "common/sanitizer_options.h"
#include "tools/cmin.h"
#include "tools/rewound.h"
#include "tools/script.h"
#include "tools/single.h"

static void refuse_bad_options(const struct tool_options *options, bool has_peer) {
  char mode = options->incompatible_mode;
  if (options->wants_profile && mode) {
    message_error("-P profile cannot be used with -%c, whose target cannot be rewound", mode);
    fail_with_hint("leave out -P profile, or leave out -%c and use a build made by afl-cc", mode);
  }
  if (has_peer && !options->wants_profile)
    fail("AFL_PROFILE_SOCKET needs -P profile; without it the target would get no input");
  if (options->wants_profile && engine_flag("AFL_NO_FORKSRV"))
    fail("-P profile cannot be used with AFL_NO_FORKSRV; leave out one of them");
}

// Both ways start our afl-showmap, which needs the variables that were hidden from the engine.
static noreturn void minimize_corpus(const char *script, const struct tool_options *options,
                                     char *const *variables) {
  struct script_kind kind = script_examine(script);
  for (; *variables; variables++) putenv(*variables);
  cmin_try(kind, options);
  script_exec(script, kind, options->arguments.items);
}

int main(int argc, char **argv) {
  if (argc < 1) fail("started without a name");
  struct string_list variables = {0};
  string_list_add_all(&variables, environ);
  bool has_peer = engine_flag("AFL_PROFILE_SOCKET");
  struct tool_options options = tool_options_parse(program_invocation_short_name, argv);
  options.wants_profile |= options.tool == TOOL_SHOWMAP && engine_flag(SCRIPT_PROFILE_ENV);
  unsetenv(SCRIPT_PROFILE_ENV);

  char *engine = engine_find(program_invocation_short_name);
  char **arguments = options.arguments.items;
  // The engine looks for its companions, such as afl-qemu-trace, beside a name with a slash.
  if (strchr(argv[0], '/')) arguments[0] = engine;
  if (options.wants_help) {
    puts(
        "Added by afl-rewind:\n  -P profile - rewind one process instead of forking for each "
        "input\n");
    fflush(stdout);
  }
  // Without these the engine only prints its usage.
  if (options.tool == TOOL_OTHER || options.wants_help || !options.output || !*options.target)
    engine_exec(engine, arguments);

  refuse_bad_options(&options, has_peer);
  sanitizer_check_options(*options.target);
  if (options.wants_profile && options.tool == TOOL_CMIN)
    minimize_corpus(engine, &options, variables.items);
  if (options.wants_profile && options.has_inputs) rewound_prepare(&options);
  if (has_peer && options.tool == TOOL_SHOWMAP && !options.has_inputs)
    single_run_as_folder(&options, variables.items);
  engine_exec(engine, arguments);
}
