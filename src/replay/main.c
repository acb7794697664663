// run-target [OPTION...] -- PROGRAM [ARGUMENT...]: does for afl_rewind/replay.py what must happen
// between a fork and an exec, and what must still happen if Python is killed.
//
//   -a NAME        the program's argv[0]
//   -C FOLDER      its working directory
//   -e NAME=VALUE  a variable that must not affect this program, such as LD_PRELOAD
//   -i FILE        its standard input
//   -l NUMBER=SOFT a resource limit
//   -c COPY -f FILE  it finds the contents of COPY at FILE, and nobody else does
//   -r FILE        watch it, and write the result there (watch.h); otherwise become it
//   -t MS          with -r: its time limit
//   -s             with -r: trace it, for the stack of a fatal signal
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/message.h"
#include "replay/private_file.h"
#include "replay/watch.h"

static struct {
  const char *program, *folder, *input, *copy, *private_file;
  char **arguments;
  bool has_limit[RLIM_NLIMITS];
  rlim_t limits[RLIM_NLIMITS];
} target;

static void note_limit(const char *text) {
  char *end;
  unsigned long resource = strtoul(text, &end, 10);
  if (resource >= RLIM_NLIMITS || *end != '=') fail("bad limit '%s'", text);
  target.has_limit[resource] = true;
  target.limits[resource] = strtoull(end + 1, NULL, 10);
}

static struct watch_options parse(int argc, char **argv) {
  struct watch_options watch = {0};
  char *name = NULL;
  for (int letter; (letter = getopt(argc, argv, "+a:C:e:i:l:c:f:r:t:s")) != -1;) {
    switch (letter) {
      case 'a': name = optarg; break;
      case 'C': target.folder = optarg; break;
      case 'e': putenv(optarg); break;
      case 'i': target.input = optarg; break;
      case 'l': note_limit(optarg); break;
      case 'c': target.copy = optarg; break;
      case 'f': target.private_file = optarg; break;
      case 'r': watch.result_path = optarg; break;
      case 't': watch.timeout_ms = strtoull(optarg, NULL, 10); break;
      case 's': watch.traces = true; break;
      default: exit(EXIT_FAILURE);
    }
  }
  if (optind == argc) fail("no program to run");
  watch.program = target.program = argv[optind];
  target.arguments = argv + optind;
  if (name) target.arguments[0] = name;
  return watch;
}

static void redirect_input(const char *path) {
  int fd = open(path, O_RDWR);
  if (fd < 0 || dup2(fd, STDIN_FILENO) < 0) fail("cannot open '%s': %s", path, strerror(errno));
  if (fd != STDIN_FILENO) close(fd);
}

// Returns only if it fails, with the error's number.
static int become_target(void) {
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit limit;
    if (!target.has_limit[resource] || getrlimit(resource, &limit) != 0) continue;
    rlim_t wanted = target.limits[resource];
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(resource, &limit);
  }
  execv(target.program, target.arguments);
  return errno;
}

int main(int argc, char **argv) {
  struct watch_options watch = parse(argc, argv);
  if (target.private_file && target.copy) private_file_place(target.private_file, target.copy);
  // Only now, or the working directory would be the folder that the private file has covered.
  if (target.folder && chdir(target.folder) != 0)
    fail("cannot enter '%s': %s", target.folder, strerror(errno));
  if (target.input) redirect_input(target.input);
  if (!watch.result_path) fail("cannot run '%s': %s", target.program, strerror(become_target()));
  watch_run(&watch, become_target);
  return EXIT_SUCCESS;
}
