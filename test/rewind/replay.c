// A scripted stand-in for the engine and the supervisor, so that tests choose every input.
//
//   replay stock|rewind|no-vfs|fork FOLDER TIMEOUT_MS file|stdin TARGET [ARGUMENT...]
//
// Each line of standard input is one input in hexadecimal, and gets one line of JSON in reply.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "common/alloc.h"
#include "common/control_block.h"
#include "fresh/engine.h"

static struct control *control;
static struct small_engine engine;

// True from AFL++ 4.20c.
#ifndef HAS_SHORT_HEADERS
#define HAS_SHORT_HEADERS 0
#endif

// The sum of CmpLog's hit counts, which are the low bits of each header.
static uint64_t count_logged(void) {
  enum { HEADERS = 1 << 16 };
  uint64_t hits = 0;
  for (size_t i = 0; i < HEADERS; i++)
    hits += HAS_SHORT_HEADERS ? ((const uint16_t *)engine.comparisons)[i] & 0x3f
                              : ((const uint64_t *)engine.comparisons)[i] & 0xffffff;
  return hits;
}

static void print_result(int status) {
  const struct control_server *part =
      &control->servers[engine.is_cmplog ? CONTROL_CMPLOG : CONTROL_MAIN];
  const struct control_status *server = &part->status;
  const struct control_observations *seen = &part->observations;
  printf("{\"status\": %u, \"timed_out\": %d, \"map\": %lu, \"logged\": %lu, ",
         WIFSTOPPED(status) ? 0 : status, engine.has_timed_out,
         bytes_hash(engine.map, engine.map_bytes), engine.is_cmplog ? count_logged() : 0);
  printf("\"rewound\": %lu, \"forked\": %lu, \"unconfirmed\": %lu, \"by_draws\": %lu, ",
         server->runs_rewound, server->forked.runs, server->crashes_unconfirmed,
         server->crashes_by_draws);
  printf("\"audits\": %lu, \"mismatches\": %lu, \"workers\": %lu, ", server->audits.nanoseconds,
         server->audit_mismatches, server->workers_started);
  printf("\"page_faults\": %lu, ", seen->page_faults);
  printf("\"restored_pages\": %u, \"startup_calls\": %u, \"traps\": %lu, \"bails\": [",
         seen->restored_pages, seen->calls_before_snapshot, seen->traps);
  for (uint32_t i = 0; i < seen->bail_count && i < CONTROL_BAILS; i++)
    printf("%s\"%s\"", i ? ", " : "", reason_name(seen->bails[i].code));
  bool is_broken = seen->broken_invariant[0];
  printf("], \"stock\": %d, \"origin\": %d, \"refusal\": \"%s\", \"broken\": \"%s\"}\n",
         engine.server_pid, part->launch.origin_pid, server->refusal, is_broken ? "yes" : "");
  if (is_broken) warnx("%.200s", seen->broken_invariant);
  fflush(stdout);
}

static void run(char *line, int timeout_ms) {
  size_t bytes = 0;
  int status;
  for (const char *hex = line; hex[0] && hex[1]; hex += 2)
    line[bytes++] = (char)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
  if (!small_engine_run(&engine, line, bytes, timeout_ms, &status)) errx(1, "no answer");
  print_result(status);
}

static noreturn void restart_with_server(char **argv) {
  struct control_block block = control_block_create(0);
  struct control_setup *setup = &block.control->setup;
  setup->audits = !getenv("REPLAY_NO_AUDITS");
  setup->hang_limit_ms = strtoul(argv[3], NULL, 10);
  control_block_copy_path(setup->output_path, argv[2]);
  if (!engine.input_is_stdin) control_block_copy_path(setup->input_path, engine.input_path);
  block.control->command.use_vfs = strcmp(argv[1], "rewind") == 0;
  if (strcmp(argv[1], "fork") == 0) block.control->command.mode = CONTROL_FORK;
  control_block_restart(&block, argv);
}

int main(int argc, char **argv) {
  static struct control unused;
  if (argc < 6) errx(2, "too few arguments");
  engine = (struct small_engine){.input_path = checked_format("%s/input", argv[2]),
                                 .input_is_stdin = strcmp(argv[4], "stdin") == 0,
                                 .hides_output = !getenv("AFL_DEBUG_CHILD"),
                                 .is_cmplog = getenv("___AFL_EINS_ZWEI_POLIZEI___")};
  control = strcmp(argv[1], "stock") == 0 ? &unused : control_block_after_restart();
  if (!control) restart_with_server(argv);
  small_engine_start(&engine, argv + 5);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
    run(line, (int)strtol(argv[3], NULL, 10));
  free(line);
  small_engine_stop(&engine);
  return 0;
}
