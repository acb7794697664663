// afl-fuzz. It becomes the engine, after starting a supervisor if -P profile asks for one.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/control_block.h"
#include "common/engine.h"
#include "common/message.h"
#include "common/paths.h"
#include "common/sanitizer_options.h"
#include "common/settings.h"
#include "fuzz/campaign.h"
#include "fuzz/options.h"
#include "fuzz/record.h"
#include "fuzz/supervisor.h"

// The engine splits its list of mutators at punctuation. So the library is named by a descriptor,
// which the supervisor inherits and keeps.
static int open_mutator(const struct control_setup *setup) {
  if (setup->peer.kind == PEER_NONE || setup->has_mutator) return -1;
  char *path = paths_library_file("libmessages.so");
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) fail("cannot open '%s': %s", path, strerror(errno));
  free(path);
  return fd;
}

static void add_mutator(const struct control_setup *setup, int fd) {
  char *name = checked_format("/proc/%d/fd/%d", setup->supervisor_pid, fd);
  setenv("AFL_CUSTOM_MUTATOR_LIBRARY", name, true);
  setenv(PEER_MUTATOR_ENV, setup->peer.delimiter, true);
  free(name);
}

static void start_profile_mode(const struct options *options) {
  struct campaign campaign = campaign_prepare(options);
  struct control_setup *setup = &campaign.control->setup;
  int mutator = open_mutator(setup);
  setup->supervisor_pid = supervisor_start(&campaign);
  if (mutator >= 0) add_mutator(setup, mutator);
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
