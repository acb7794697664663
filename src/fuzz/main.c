// afl-fuzz. It becomes the engine, after starting a supervisor if -P profile asks for one.
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/control_block.h"
#include "common/engine.h"
#include "common/message.h"
#include "common/sanitizer_options.h"
#include "common/settings.h"
#include "fuzz/campaign.h"
#include "fuzz/options.h"
#include "fuzz/record.h"
#include "fuzz/supervisor.h"

static void start_profile_mode(const struct options *options) {
  struct campaign campaign = campaign_prepare(options);
  campaign.control->setup.supervisor_pid = supervisor_start(&campaign);
  control_block_hand_over(&(struct control_block){campaign.control_id, campaign.control});
}

static void refuse_bad_options(const struct options *options) {
  if (options->unknown_profile)
    fail(
        "bad value '%s' for -P: use profile, or with AFL++ 4.08c and later explore, exploit or a "
        "number of seconds",
        options->unknown_profile);
  if (settings_get()->profile_socket.kind != PEER_NONE && !options->wants_profile)
    fail("AFL_PROFILE_SOCKET needs -P profile");
  char mode = options->incompatible_mode;
  if (options->wants_profile && mode) {
    message_error("-P profile cannot be used with -%c: %s", mode, options_incompatibility(mode));
    fail_with_hint("leave out -P profile, or leave out -%c and fuzz a build made by afl-cc", mode);
  }
}

// Prints the engine's help and then ours, and returns the engine's exit status.
static int print_help(const char *engine, char *const *arguments) {
  pid_t child = fork();
  if (child < 0) fail("cannot start '%s': %s", engine, strerror(errno));
  if (child == 0) engine_exec(engine, arguments);
  int status = 0;
  waitpid(child, &status, 0);
  puts(
      "Added by afl-rewind:\n"
      "  -P profile    - profile the target, then rewind one process instead of forking\n"
      "                  for each input (a bare -P does the same; see afl-profile)\n\n"
      "Environment variables of afl-rewind:");
  settings_print_help(stdout, "AFL_");
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

int main(int argc, char **argv) {
  if (argc < 1) fail("started without a name");
  settings_get();
  struct options options = options_parse(argv);
  char *engine = engine_find("afl-fuzz");
  char **arguments = options.engine_arguments.items;
  // The engine looks for its companions, such as afl-qemu-trace, beside a name with a slash.
  if (!equals(arguments[0], "afl-fuzz")) arguments[0] = engine;

  if (options.wants_help) return print_help(engine, arguments);
  refuse_bad_options(&options);
  if (options.output) sanitizer_check_options(options.target_arguments[-1]);
  record_start(argv, &options);
  // Without an output folder the engine only prints its usage.
  if (options.wants_profile && options.output) start_profile_mode(&options);
  engine_exec(engine, arguments);
}
