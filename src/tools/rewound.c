// These commands are short, so they rewind from the first input, without profiling. A small
// supervisor still acts on the audits, and says when the speed was lost.
#include "tools/rewound.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/control_block.h"
#include "common/paths.h"
#include "common/printable.h"

enum { TICK_NS = CONTROL_TICK_MS * 1000 * 1000, TELLING_RUNS = 100 };

// Where the engine puts the input unless it is told. Both commands choose alike.
static char *temporary_input(enum tool tool) {
  const char *folder = access(".", R_OK | W_OK | X_OK) == 0 ? "." : getenv("TMPDIR");
  return checked_format("%s/.afl-%s-temp-%u", folder ? folder : "/tmp",
                        tool == TOOL_TMIN ? "tmin" : "showmap", getpid());
}

static void set_input_path(struct control_setup *setup, const struct tool_options *options) {
  if (!options->input_file && !tool_options_name_the_input(options)) return;
  char *temporary = temporary_input(options->tool);
  char *path = paths_absolute(options->input_file ? options->input_file : temporary);
  control_block_copy_path(setup->input_path, path);
  free(path);
  free(temporary);
}

// A run that bails or crashes anew is made twice.
static bool is_rewinding_in_vain(const struct control_status *status) {
  return status->forked.runs >= TELLING_RUNS && status->forked.runs > 9 * status->runs_rewound;
}

static void explain(const struct control_server *server) {
  const struct control_status *status = &server->status;
  if (*status->failure) message_error("%s", PRINTABLE(status->failure));
  if (*server->observations.broken_invariant)
    message_warning("internal error: %s", PRINTABLE(server->observations.broken_invariant));
  if (status->attachment == CONTROL_REFUSED)
    message_warning("-P profile had no effect: %s", PRINTABLE(status->refusal));
  else if (status->attachment == CONTROL_ABSENT && status->stock_pid)
    message_warning("-P profile had no effect: is the target statically linked, or 32-bit?");
  else if (status->audit_mismatches)
    message_warning(
        "a rewound run differed from a plain fork, so the rest were forked; for results that are "
        "sure to be exact, leave out -P profile");
  else if (status->forked.runs > status->runs_rewound && server->observations.bail_count)
    message_warning("%" PRIu64 " of %" PRIu64 " runs needed a plain fork, the first for this: %s",
                    status->forked.runs, status->forked.runs + status->runs_rewound,
                    PRINTABLE(server->observations.bails[0].reason));
}

static void supervise(struct control *control) {
  const struct control_server *server = &control->servers[CONTROL_MAIN];
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, CONTROL_ENDING_SIGNAL);
  while (getppid() == control->setup.engine_pid &&
         sigtimedwait(&ending, NULL, &(struct timespec){.tv_nsec = TICK_NS}) < 0) {
    if (server->status.audit_mismatches || is_rewinding_in_vain(&server->status))
      control->command.mode = CONTROL_FORK;
  }
  if (server->status.stock_pid > 1) killpg(server->status.stock_pid, SIGKILL);
  explain(server);
}

static pid_t start_supervisor(struct control *control) {
  pid_t pid = control_block_fork_supervisor();
  if (pid == 0) {
    supervise(control);
    _exit(0);
  }
  return pid;
}

void rewound_prepare(const struct tool_options *options) {
  struct control_block block = control_block_create(0);
  struct control_setup *setup = &block.control->setup;
  set_input_path(setup, options);
  setup->audits = setup->is_corpus_tool = true;
  setup->supervisor_pid = start_supervisor(block.control);
  control_block_hand_over(&block);
}
