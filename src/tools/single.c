#include "tools/single.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/engine_environment.h"
#include "tools/helpers.h"

static struct { char *root, *inputs, *input, *maps, *map; } scratch;

static void remove_scratch(void) {
  unlink(scratch.input);
  unlink(scratch.map);
  rmdir(scratch.inputs);
  rmdir(scratch.maps);
  rmdir(scratch.root);
}

static void make_scratch(void) {
  const char *parent = engine_setting("TMPDIR");
  scratch.root = checked_format("%s/afl-showmap-XXXXXX", parent ? parent : "/tmp");
  if (!mkdtemp(scratch.root)) fail("cannot create '%s': %s", scratch.root, strerror(errno));
  scratch.inputs = checked_format("%s/inputs", scratch.root);
  scratch.input = checked_format("%s/input", scratch.inputs);
  scratch.maps = output_folder_name(scratch.root, "maps");
  scratch.map = checked_format("%s/input", scratch.maps);
  atexit(remove_scratch);
  mkdir(scratch.inputs, 0700);
}

// The engine takes only one -o, so the value of the user's is replaced.
static struct string_list command_for_folder(const struct tool_options *options) {
  struct string_list command = {0};
  string_list_add_all(&command,
                      (char *[]){"afl-showmap", "-P", "profile", "-i", scratch.inputs, NULL});
  for (size_t i = 1; i < options->arguments.count; i++) {
    const char *word = options->arguments.items[i];
    bool is_output = i == options->output_word;
    int kept = is_output ? (int)(strlen(word) - strlen(options->output)) : (int)strlen(word);
    char *changed = checked_format("%.*s%s", kept, word, is_output ? scratch.maps : "");
    string_list_add(&command, changed);
    free(changed);
  }
  return command;
}

void single_run_as_folder(const struct tool_options *options, char *const *variables) {
  make_scratch();
  int source = options->input_file ? open_or_fail(options->input_file, O_RDONLY) : STDIN_FILENO;
  if (!copy_or_fail(source, open_or_fail(scratch.input, O_WRONLY | O_CREAT), "the input"))
    fail("the input is empty; give the peer's messages on standard input, or a folder with -i");
  bool is_for_stdout = equals(options->output, "-");
  struct string_list command = command_for_folder(options);
  int status = run_again(&command, variables, is_for_stdout);
  int map = open(scratch.map, O_RDONLY | O_CLOEXEC);
  if (map >= 0)
    copy_or_fail(
        map,
        is_for_stdout ? STDOUT_FILENO : open_or_fail(options->output, O_WRONLY | O_CREAT | O_TRUNC),
        "the map");
  exit(status);
}
