// fresh-run: one input in a new worker, under the gate as in a campaign, with its output shown.
//
//   fresh-run [-d DRAWS] [-o FOLDER] [-k PREFIX] [-t MS] [-m MEGABYTES] [-s]
//             INPUT PLACE PROGRAM [ARGUMENT...]
//
// PLACE is the absolute path at which the program finds the input; with -s it is standard input
// too. That file is created, replaced and removed, so it must be the caller's to lose. The program
// ends as the run has, with STATUS_TIMED_OUT, or with STATUS_FAILED and a message.
//
// FOLDER receives the dialogue with a peer, and what a sanitizer writes to FOLDER/report.PID.
// Files that the run creates with the absolute PREFIX are kept; all others vanish.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/control_block.h"
#include "common/message.h"
#include "common/settings.h"
#include "fresh/engine.h"

enum { STATUS_TIMED_OUT = 124, STATUS_FAILED = CONTROL_FAILED_STATUS };

struct request {
  const char *draws, *folder, *exported, *input;
  int timeout_ms;
  struct small_engine engine;
  char *const *command;
};

static struct request parse(int argc, char **argv) {
  struct request request = {.draws = "", .folder = "", .exported = "", .timeout_ms = INT32_MAX};
  for (int option; (option = getopt(argc, argv, "+d:o:k:t:m:s")) != -1;) {
    if (option == '?') exit(STATUS_FAILED);
    if (option == 'd') request.draws = optarg;
    if (option == 'o') request.folder = optarg;
    if (option == 'k') request.exported = optarg;
    if (option == 't') request.timeout_ms = (int)strtol(optarg, NULL, 10);
    if (option == 'm') request.engine.memory_limit = strtoull(optarg, NULL, 10) << 20;
    if (option == 's') request.engine.input_is_stdin = true;
  }
  if (argc - optind < 3) fail("expected INPUT PLACE PROGRAM");
  request.input = argv[optind];
  request.engine.input_path = argv[optind + 1];
  request.command = argv + optind + 2;
  return request;
}

static const void *map_input(const char *path, size_t *bytes) {
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0 || fstat(fd, &status) != 0) fail("cannot read '%s': %s", path, strerror(errno));
  *bytes = status.st_size;
  const void *data = *bytes ? mmap(NULL, *bytes, PROT_READ, MAP_PRIVATE, fd, 0) : "";
  if (data == MAP_FAILED) fail("cannot read '%s': %s", path, strerror(errno));
  close(fd);
  return data;
}

// The server has to be loaded with the program, so this one starts again.
static noreturn void restart_with_server(const struct request *request, size_t bytes, char **argv) {
  struct control_block block = control_block_create(bytes);
  struct control_setup *setup = &block.control->setup;
  setup->shows_fresh_runs = true;
  setup->hang_limit_ms = request->timeout_ms;
  control_block_copy_path(setup->draws_path, request->draws);
  control_block_copy_path(setup->show_path, request->folder);
  control_block_copy_path(setup->exported_prefix, request->exported);
  if (!request->engine.input_is_stdin)
    control_block_copy_path(setup->input_path, request->engine.input_path);
  control_block_restart(&block, argv);
}

static noreturn void end_like(int status) {
  if (!WIFSIGNALED(status)) exit(WIFEXITED(status) ? WEXITSTATUS(status) : 0);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  exit(128 + WTERMSIG(status));
}

int main(int argc, char **argv) {
  struct request request = parse(argc, argv);
  size_t bytes;
  const void *input = map_input(request.input, &bytes);
  const struct control *control = control_block_after_restart();
  if (!control) restart_with_server(&request, bytes, argv);

  const struct control_status *server = &control->servers[CONTROL_MAIN].status;
  int status = 0;
  small_engine_start(&request.engine, request.command);
  bool is_answered = server->attachment == CONTROL_LOADED &&
                     small_engine_run(&request.engine, input, bytes, request.timeout_ms, &status);
  small_engine_stop(&request.engine);
  unlink(request.engine.input_path);
  if (!is_answered) {
    const char *why = *server->failure ? server->failure : server->refusal;
    message_error("%.*s", CONTROL_REASON_BYTES,
                  *why ? why : "the program has not loaded the rewind runtime");
    return STATUS_FAILED;
  }
  if (request.engine.has_timed_out) return STATUS_TIMED_OUT;
  end_like(status);
}
