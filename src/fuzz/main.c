// afl-fuzz. It becomes the engine, after starting a supervisor if -P profile asks for one.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/engine.h"
#include "common/paths.h"
#include "common/settings.h"
#include "fuzz/campaign.h"
#include "fuzz/engine_environment.h"
#include "fuzz/engine_hook.h"
#include "fuzz/options.h"
#include "fuzz/record.h"
#include "fuzz/supervisor.h"

// A library to preload, kept open so that the supervisor inherits a descriptor for it.
struct library {
  char *path;
  int fd;
};

static struct library open_library(const char *name) {
  struct library library = {.path = paths_library_file(name)};
  int fd = open(library.path, O_RDONLY);
  library.fd = fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (library.fd < 0) fail("cannot open '%s': %s", library.path, strerror(errno));
  close(fd);
  return library;
}

// The loader splits its list at spaces and colons, expands dollar signs, and knows no quoting.
static void preload(const char *variable, struct library library, pid_t holder, const char *rest) {
  char *first = strpbrk(library.path, " :$") ? checked_format("/proc/%d/fd/%d", holder, library.fd)
                                             : checked_strdup(library.path);
  char *list = rest && *rest ? checked_format("%s:%s", first, rest) : checked_strdup(first);
  setenv(variable, list, true);
  free(list);
  free(first);
  free(library.path);
}

static void set_number(const char *variable, int number) {
  char text[16];
  snprintf(text, sizeof text, "%d", number);
  setenv(variable, text, true);
}

static void start_profile_mode(const struct options *options) {
  struct library runtime = open_library("librewind.so");
  struct library engine_hook = open_library("libengine-hook.so");
  struct campaign campaign = campaign_prepare(options);
  pid_t supervisor = supervisor_start(&campaign);

  // The engine gives the target AFL_PRELOAD if there is one, and its own LD_PRELOAD otherwise.
  const char *own = getenv("LD_PRELOAD"), *targets = engine_setting("AFL_PRELOAD");
  preload("AFL_PRELOAD", runtime, supervisor, targets ? targets : own);
  preload("LD_PRELOAD", engine_hook, supervisor, own);
  set_number(CONTROL_ENV, campaign.control_id);
  set_number(ENGINE_HOOK_ENV, supervisor);
}

static void refuse_bad_options(const struct options *options) {
  if (options->unknown_profile)
    fail(
        "bad value '%s' for -P: use profile, or with AFL++ 4.08c and later explore, exploit or a "
        "number of seconds",
        options->unknown_profile);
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
  // The engine looks for its companions, such as afl-qemu-trace, beside a name with a slash, and
  // the engine hook knows it by its name.
  if (!equals(arguments[0], "afl-fuzz")) arguments[0] = engine;

  if (options.wants_help) return print_help(engine, arguments);
  refuse_bad_options(&options);
  record_start(argv, &options);
  // Without an output folder the engine only prints its usage.
  if (options.wants_profile && options.output) start_profile_mode(&options);
  engine_exec(engine, arguments);
}
