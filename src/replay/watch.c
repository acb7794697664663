#include "replay/watch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "replay/family.h"
#include "replay/stack.h"

enum { SAMPLES = 16, SAMPLE_PAUSE_US = 3000, MOST_THREADS = 64, TIMED_OUT = -1 };

static char *fault_stack;

static bool is_fault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
         signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

static void resume_traced(pid_t thread, int status) {
  bool is_event = status >> 16;
  long signal = is_event ? 0 : WSTOPSIG(status);
  if (is_fault((int)signal)) {
    size_t bytes;
    free(fault_stack);
    FILE *stream = open_memstream(&fault_stack, &bytes);
    if (!stream) fail("out of memory");
    stack_print(stream, thread, true);
    fclose(stream);
  }
  ptrace(PTRACE_CONT, thread, NULL, signal);
}

// Returns the child's status, or TIMED_OUT.
static int wait_for(pid_t child, const sigset_t *signals) {
  for (;;) {
    int signal = sigwaitinfo(signals, NULL), status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (WIFSTOPPED(status))
        resume_traced(pid, status);
      else if (pid == child)
        return status;
    }
    if (signal == SIGALRM) return TIMED_OUT;
    if (signal > 0 && signal != SIGCHLD) {
      family_end();
      exit(128 + signal);
    }
  }
}

struct sample {
  FILE *stream;
  int threads;
};

static void sample_thread(pid_t process, pid_t thread, void *context) {
  struct sample *sample = context;
  if (sample->threads++ >= MOST_THREADS) return;
  char path[64], call[256];
  snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", process, thread);
  FILE *file = fopen(path, "re");
  bool is_known = file && fgets(call, sizeof call, file);
  if (file) fclose(file);
  fprintf(sample->stream, "thread %d %s", thread, is_known ? call : "unknown\n");
  stack_print(sample->stream, thread, false);
}

static void write_result(FILE *stream, int status) {
  if (status != TIMED_OUT) {
    fprintf(stream, "status %d\n%s", status, fault_stack ? fault_stack : "");
    return;
  }
  fputs("timeout\n", stream);
  for (int i = 0; i < SAMPLES; i++) {
    family_visit(sample_thread, &(struct sample){.stream = stream});
    usleep(SAMPLE_PAUSE_US);
  }
}

// Where tracing is forbidden the run goes on, and has no stack.
static void trace(pid_t child) {
  waitpid(child, NULL, WUNTRACED);
  ptrace(PTRACE_SEIZE, child, NULL, PTRACE_O_TRACECLONE);
  kill(child, SIGCONT);
}

static pid_t start(const struct watch_options *options, int (*become_target)(void), int *error) {
  pid_t child = fork();
  if (child < 0) fail("cannot start '%s': %s", options->program, strerror(errno));
  if (child > 0) return child;
  setsid();  // As under the engine: a signal to its own group reaches nobody else.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (options->traces) raise(SIGSTOP);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  *error = become_target();
  _exit(EXIT_FAILURE);
}

static sigset_t block_signals(void) {
  static const int awaited[] = {SIGCHLD, SIGALRM, SIGTERM, SIGINT, SIGHUP, SIGQUIT};
  sigset_t signals;
  sigemptyset(&signals);
  for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++) {
    // A blocked signal is queued even if it is ignored, as a hang-up is under nohup.
    struct sigaction action;
    sigaction(awaited[i], NULL, &action);
    if (awaited[i] != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals, awaited[i]);
  }
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  return signals;
}

void watch_run(const struct watch_options *options, int (*become_target)(void)) {
  sigset_t signals = block_signals();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  FILE *result = fopen(options->result_path, "we");
  int *error = mmap(NULL, sizeof *error, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (!result || error == MAP_FAILED)
    fail("cannot write '%s': %s", options->result_path, strerror(errno));

  pid_t child = start(options, become_target, error);
  if (options->traces) trace(child);
  struct timeval limit = {.tv_sec = (time_t)(options->timeout_ms / 1000),
                          .tv_usec = (suseconds_t)(options->timeout_ms % 1000 * 1000)};
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = limit}, NULL);
  int status = wait_for(child, &signals);
  if (*error) fail("cannot run '%s': %s", options->program, strerror(*error));
  write_result(result, status);
  family_end();
  if (fclose(result) != 0) fail("cannot write '%s': %s", options->result_path, strerror(errno));
}
