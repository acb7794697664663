#include "fresh/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "handshake_words.h"
#include "worker_link.h"

enum { MAP_BYTES = 8 << 20, CLASSIC_MAP_BYTES = 1 << 16, SHARED_INPUT_BYTES = 1 << 20 };
enum { COMPARISON_TABLE_BYTES = 256 << 20 };

static void *share(const char *variable, size_t bytes) {
  char text[16];
  int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600);
  void *memory = shmat(id, NULL, 0);
  if ((intptr_t)memory == -1 || shmctl(id, IPC_RMID, NULL) != 0)
    fail("cannot create shared memory: %s", strerror(errno));
  snprintf(text, sizeof text, "%d", id);
  setenv(variable, text, true);
  return memory;
}

// afl-cc marks a program that has a loop or a late fork server, and the engine answers each mark.
static void answer_marks(const char *path) {
  static const char *const marks[][2] = {{"##SIG_AFL_PERSISTENT##", "__AFL_PERSISTENT"},
                                         {"##SIG_AFL_DEFER_FORKSRV##", "__AFL_DEFER_FORKSRV"}};
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0 || fstat(fd, &status) != 0) fail("cannot read '%s': %s", path, strerror(errno));
  void *program = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (program == MAP_FAILED) fail("cannot read '%s': %s", path, strerror(errno));
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
    if (memmem(program, status.st_size, marks[i][0], strlen(marks[i][0])))
      setenv(marks[i][1], "1", true);
  munmap(program, status.st_size);
}

static noreturn void become_target(const struct small_engine *engine, char *const *command,
                                   const int requests[2], const int answers[2]) {
  int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  setsid();
  if (engine->memory_limit)
    setrlimit(RLIMIT_AS, &(struct rlimit){engine->memory_limit, engine->memory_limit});
  dup2(requests[0], ENGINE_REQUEST_FD);
  dup2(answers[1], ENGINE_ANSWER_FD);
  dup2(engine->input_is_stdin ? engine->stdin_fd : null, STDIN_FILENO);
  if (engine->hides_output) dup2(null, STDOUT_FILENO), dup2(null, STDERR_FILENO);
  for (int i = 0; i < 2; i++) close(requests[i]), close(answers[i]);
  setenv("LD_BIND_NOW", "1", true);
  execv(command[0], command);
  fail("cannot run '%s': %s", command[0], strerror(errno));
}

static uint32_t receive(const struct small_engine *engine) {
  uint32_t word;
  if (read(engine->answer_fd, &word, sizeof word) != sizeof word)
    fail("the program has ended without starting a fork server; was it built with afl-cc?");
  return word;
}

static void send_word(const struct small_engine *engine, uint32_t word) {
  if (write(engine->request_fd, &word, sizeof word) != sizeof word)
    fail("the fork server has ended during the handshake");
}

static void skip_dictionary(const struct small_engine *engine) {
  char block[256];
  for (uint32_t left = receive(engine); left > 0;) {
    ssize_t got = read(engine->answer_fd, block, left < sizeof block ? left : sizeof block);
    if (got <= 0) fail("the fork server has ended during the handshake");
    left -= got;
  }
}

// Returns whether the target reads its input from shared memory.
static bool shake_hands(struct small_engine *engine) {
  uint32_t hello = receive(engine);
  if (is_new_hello(hello)) {
    send_word(engine, ~hello);
    uint32_t options = receive(engine);
    if (options & NEW_HAS_SIZE) engine->map_bytes = receive(engine);
    if (options & NEW_DICTIONARY) skip_dictionary(engine);
    if (receive(engine) != hello) fail("the fork server's handshake is of an unknown kind");
    return options & NEW_SHARED_INPUT;
  }
  uint32_t granted = hello & (OLD_SHARED_INPUT | OLD_DICTIONARY);
  if (old_map_bytes(hello)) engine->map_bytes = old_map_bytes(hello);
  if (granted) send_word(engine, OLD_HAS_OPTIONS | granted);
  if (granted & OLD_DICTIONARY) skip_dictionary(engine);
  return granted & OLD_SHARED_INPUT;
}

void small_engine_start(struct small_engine *engine, char *const *command) {
  int requests[2], answers[2];
  engine->map = share("__AFL_SHM_ID", MAP_BYTES);
  engine->map_bytes = CLASSIC_MAP_BYTES;
  uint32_t *shared_input = share("__AFL_SHM_FUZZ_ID", sizeof *shared_input + SHARED_INPUT_BYTES);
  if (engine->is_cmplog) engine->comparisons = share("__AFL_CMPLOG_SHM_ID", COMPARISON_TABLE_BYTES);
  setenv("AFL_MAP_SIZE", "8388608", true);
  answer_marks(command[0]);
  if (engine->input_is_stdin)
    engine->stdin_fd = open(engine->input_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (engine->stdin_fd < 0) fail("cannot create '%s': %s", engine->input_path, strerror(errno));
  if (pipe(answers) != 0 || pipe(requests) != 0 || (engine->server_pid = fork()) < 0)
    fail("cannot start '%s': %s", command[0], strerror(errno));
  if (engine->server_pid == 0) become_target(engine, command, requests, answers);
  close(requests[0]);
  close(answers[1]);
  engine->request_fd = requests[1];
  engine->answer_fd = answers[0];
  signal(SIGPIPE, SIG_IGN);
  engine->shared_input = shake_hands(engine) ? shared_input : NULL;
}

static void deliver(const struct small_engine *engine, const void *input, size_t bytes) {
  if (engine->shared_input) {
    *engine->shared_input = bytes < SHARED_INPUT_BYTES ? bytes : SHARED_INPUT_BYTES;
    memcpy(engine->shared_input + 1, input, *engine->shared_input);
    return;
  }
  int fd = engine->stdin_fd;
  if (engine->input_is_stdin) {
    lseek(fd, 0, SEEK_SET);
  } else {
    unlink(engine->input_path);
    fd = open(engine->input_path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  }
  if (fd < 0 || write(fd, input, bytes) != (ssize_t)bytes ||
      (engine->input_is_stdin && ftruncate(fd, (off_t)bytes) != 0))
    fail("cannot write '%s': %s", engine->input_path, strerror(errno));
  if (engine->input_is_stdin)
    lseek(fd, 0, SEEK_SET);
  else
    close(fd);
}

bool small_engine_run(struct small_engine *engine, const void *input, size_t bytes, int timeout_ms,
                      int *status) {
  int request = engine->has_timed_out, pid = 0;
  deliver(engine, input, bytes);
  memset(engine->map, 0, engine->map_bytes);
  if (engine->comparisons) memset(engine->comparisons, 0, SMALL_ENGINE_COMPARISON_HEADER_BYTES);
  if (write(engine->request_fd, &request, sizeof request) != sizeof request ||
      read(engine->answer_fd, &pid, sizeof pid) != sizeof pid || pid <= 1)
    return false;
  engine->has_timed_out = poll(&(struct pollfd){engine->answer_fd, POLLIN, 0}, 1, timeout_ms) == 0;
  if (engine->has_timed_out) kill(pid, SIGKILL);
  return read(engine->answer_fd, status, sizeof *status) == sizeof *status;
}

void small_engine_stop(struct small_engine *engine) {
  kill(-engine->server_pid, SIGKILL);
  waitpid(engine->server_pid, NULL, 0);
  close(engine->request_fd);
  close(engine->answer_fd);
}
