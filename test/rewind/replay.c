// A scripted stand-in for the engine and the supervisor, so that tests choose every input.
//
//   replay stock|rewind|no-vfs RUNTIME FOLDER TIMEOUT_MS file|stdin TARGET [ARGUMENT...]
//
// Each line of standard input is one input in hexadecimal, and gets one line of JSON in reply. The
// protocol is kept as strictly as afl-fuzz keeps it, and any word out of step ends the program.
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../instrumentation/base/bytes.h"
#include "control.h"

enum { REQUEST_FD = 198, ANSWER_FD = 199, MAP_BYTES = 8 << 20, PATIENCE_MS = 60000 };
enum { OPTIONS = 0x80000001, WANTS_MEMORY = 0x01000000, OFFERS_DICTIONARY = 0x10000000 };
enum { TELLS_MAP_SIZE = 0x40000000 };
enum { COMPARISON_TABLE_BYTES = 128 << 20, COMPARISON_HEADER_BYTES = 8 << 16 };

static struct control *control;
static uint8_t *map, *comparisons;
static size_t map_bytes = 1 << 16;
static uint32_t *shared_input;
static bool uses_shared_input, uses_stdin;
static int server_pid, requests, answers, input_fd, timeout_ms;

static void *share(const char *variable, size_t bytes) {
  char text[16];
  int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600);
  void *memory = shmat(id, NULL, 0);
  if (memory == (void *)-1 || shmctl(id, IPC_RMID, NULL) != 0) err(1, "shared memory");
  snprintf(text, sizeof text, "%d", id);
  setenv(variable, text, 1);
  return memory;
}

static bool is_readable_within(int milliseconds) {
  struct pollfd watch = {answers, POLLIN, 0};
  return poll(&watch, 1, milliseconds) == 1;
}

static uint32_t receive(const char *what) {
  uint32_t word;
  if (!is_readable_within(PATIENCE_MS) || read(answers, &word, sizeof word) != sizeof word)
    errx(1, "no %s from the server", what);
  return word;
}

static void send_word(uint32_t word) {
  if (write(requests, &word, sizeof word) != sizeof word) err(1, "request");
}

static void start_target(char **command, const char *preload) {
  int down[2], up[2], null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (pipe2(down, O_CLOEXEC) != 0 || pipe2(up, O_CLOEXEC) != 0) err(1, "pipe");
  server_pid = fork();
  if (server_pid == 0) {
    setsid();
    dup2(down[0], REQUEST_FD);
    dup2(up[1], ANSWER_FD);
    dup2(uses_stdin ? input_fd : null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (!getenv("AFL_DEBUG_CHILD")) dup2(null, STDERR_FILENO);
    if (preload) setenv("LD_PRELOAD", preload, 1);
    if (!preload) unsetenv(CONTROL_ENV);
    setenv("LD_BIND_NOW", "1", 1);
    execv(command[0], command);
    _exit(127);
  }
  close(down[0]);
  close(up[1]);
  requests = down[1];
  answers = up[0];
}

static void shake_hands(void) {
  uint32_t hello = receive("hello"), granted = hello & (WANTS_MEMORY | OFFERS_DICTIONARY);
  if (hello & TELLS_MAP_SIZE) map_bytes = ((hello & 0x00fffffe) >> 1) + 1;
  uses_shared_input = granted & WANTS_MEMORY;
  if (granted) send_word(OPTIONS | granted);
  if (!(granted & OFFERS_DICTIONARY)) return;
  char byte;
  for (uint32_t left = receive("dictionary"); left > 0; left--)
    if (read(answers, &byte, 1) != 1) errx(1, "short dictionary");
}

static void write_input_file(void) {
  const char *path = control->setup.input_path;
  if (!uses_stdin) unlink(path);
  int fd = uses_stdin ? input_fd : open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (pwrite(fd, shared_input + 1, *shared_input, 0) < 0 || ftruncate(fd, *shared_input) != 0)
    err(1, "input file");
  lseek(fd, 0, SEEK_SET);
  if (!uses_stdin) close(fd);
}

static void take_input(const char *hex) {
  uint8_t *data = (uint8_t *)(shared_input + 1);
  for (*shared_input = 0; hex[0] && hex[1]; hex += 2)
    data[(*shared_input)++] = strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
  if (!uses_shared_input) write_input_file();
}

// The sum of CmpLog's hit counts, which are the low 24 bits of each header.
static uint64_t count_logged(void) {
  uint64_t hits = 0;
  for (size_t at = 0; at < COMPARISON_HEADER_BYTES; at += sizeof hits)
    hits += *(const uint64_t *)(comparisons + at) & 0xffffff;
  return hits;
}

static void print_result(uint32_t status, bool timed_out) {
  const struct control_server *part =
      &control->servers[comparisons ? CONTROL_CMPLOG : CONTROL_MAIN];
  const struct control_status *server = &part->status;
  const struct control_observations *seen = &part->observations;
  uint64_t logged = comparisons ? count_logged() : 0;
  printf(
      "{\"status\": %u, \"timed_out\": %d, \"map\": %lu, \"logged\": %lu, \"rewound\": %lu, "
      "\"forked\": %lu, "
      "\"unconfirmed\": %lu, \"audits\": %lu, \"mismatches\": %lu, \"workers\": %lu, "
      "\"restored_pages\": %u, \"startup_calls\": %u, \"traps\": %lu, \"server\": %d, "
      "\"refusal\": \"%s\"}\n",
      WIFSTOPPED(status) ? 0 : status, timed_out, bytes_hash(map, map_bytes), logged,
      seen->runs_rewound, server->forked.runs, server->crashes_unconfirmed,
      server->audits.nanoseconds, server->audit_mismatches, server->workers_started,
      seen->restored_pages, seen->calls_before_snapshot, seen->traps, server_pid, server->refusal);
  fflush(stdout);
}

static void run(void) {
  static bool timed_out;
  memset(map, 0, map_bytes);
  if (comparisons) memset(comparisons, 0, COMPARISON_HEADER_BYTES);
  send_word(timed_out);
  int pid = (int)receive("pid");
  int group = getpgid(pid);
  if (pid <= 1 || (group >= 0 && group != server_pid)) errx(1, "%d is no pid of the server's", pid);
  timed_out = !is_readable_within(timeout_ms);
  if (timed_out && getpgid(pid) == server_pid) kill(pid, SIGKILL);
  print_result(receive("status"), timed_out);
}

static void describe_campaign(const char *mode, const char *folder) {
  control = share(CONTROL_ENV, sizeof *control);
  control->magic = CONTROL_MAGIC;
  control->bytes = sizeof *control;
  control->setup.engine_pid = getpid();
  control->setup.crash_exit_code = -1;
  control->setup.longest_timeout_ms = timeout_ms;
  control->command.mode = CONTROL_REWIND;
  control->command.use_vfs = strcmp(mode, "rewind") == 0;
  snprintf(control->setup.output_path, PATH_MAX, "%s", folder);
  snprintf(control->setup.input_path, PATH_MAX, "%s/input", folder);
  if (!uses_stdin) return;
  input_fd = open(control->setup.input_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  control->setup.input_path[0] = '\0';
}

int main(int argc, char **argv) {
  if (argc < 7) errx(2, "too few arguments");
  timeout_ms = (int)strtol(argv[4], NULL, 10);
  uses_stdin = strcmp(argv[5], "stdin") == 0;
  describe_campaign(argv[1], argv[3]);
  map = share("__AFL_SHM_ID", MAP_BYTES);
  shared_input = share("__AFL_SHM_FUZZ_ID", sizeof *shared_input + CONTROL_INPUT_BYTES);
  if (getenv("___AFL_EINS_ZWEI_POLIZEI___"))
    comparisons = share("__AFL_CMPLOG_SHM_ID", COMPARISON_TABLE_BYTES);
  setenv("AFL_MAP_SIZE", "8388608", 1);
  start_target(argv + 6, strcmp(argv[1], "stock") == 0 ? NULL : argv[2]);
  shake_hands();
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
    take_input(line);
    run();
  }
  free(line);
  kill(-server_pid, SIGKILL);
  waitpid(server_pid, NULL, 0);
  return 0;
}
