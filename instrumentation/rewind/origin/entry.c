// How the runtime enters a target.
//
// It is preloaded, so programs built by stock AFL++ need no rebuild, and the loader runs its
// constructor before any other. There the process forks the origin, and goes on as the stock fork
// server: none of our code runs in it again, and it makes the plain forks.
#include <dlfcn.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/text.h"
#include "handshake_words.h"
#include "rewind/origin/environment.h"
#include "rewind/origin/origin.h"
#include "rewind/os/fork.h"
#include "rewind/os/modules.h"
#include "rewind/os/os.h"
#include "rewind/os/stack.h"
#include "rewind/os/stock.h"
#include "rewind/os/zone.h"

static char **variables;  // libc has yet to set `environ`.
static bool stays_in_environment;

static bool has_stock_runtime(void) { return &__afl_final_loc && &__afl_fuzz_len; }

static const char *find_obstacle(void) {
  if (__msan_init) return "MSan builds are not rewound";
  if (__tsan_init) return "TSan builds are not rewound";
  if (__lsan_init && !__asan_init) return "LSan builds are not rewound";
  return NULL;
}

// The engine's child has left the hard limit alone, so that this library can be on top of -m.
static void add_to_memory_limit(size_t bytes, bool is_final) {
  struct rlimit limit = {0};
  raw_syscall(SYS_getrlimit, RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return;
  limit.rlim_cur = min_size(limit.rlim_cur + bytes, limit.rlim_max);
  if (is_final) limit.rlim_max = limit.rlim_cur;
  raw_syscall(SYS_setrlimit, RLIMIT_AS, &limit);
}

// Returns NULL unless `id` names the control block of the engine that started us.
static struct control *attach(int id, size_t *bytes) {
  struct shmid_ds segment = {0};
  raw_syscall(SYS_shmctl, id, IPC_STAT, &segment);
  if (segment.shm_segsz < sizeof(struct control) || segment.shm_cpid != raw_syscall(SYS_getppid))
    return NULL;
  *bytes = round_up(segment.shm_segsz, PAGE_BYTES);
  add_to_memory_limit(*bytes, false);
  struct control *control = zone_attach_shared(id, *bytes);
  if (control && control->magic == CONTROL_MAGIC && control->bytes == sizeof *control)
    return control;
  add_to_memory_limit(-*bytes, false);
  return NULL;
}

static void refuse(struct control_status *status, enum reason_code reason, const char *phrase) {
  status->refusal_code = reason;
  text_format(status->refusal, sizeof status->refusal, "%s", phrase);
  status->attachment = CONTROL_REFUSED;
}

static int64_t wall_clock_ns(clockid_t clock) {
  struct timespec now = {0};
  raw_syscall(SYS_clock_gettime, clock, &now);
  return now.tv_sec * (int64_t)NS_PER_SECOND + now.tv_nsec;
}

// Files get their times from the coarse clock. Whatever set-up creates must be younger than this.
static int64_t mark_beginning(void) {
  int64_t now = wall_clock_ns(CLOCK_REALTIME);
  const struct timespec pause = ns_to_timespec(NS_PER_MS);
  while (wall_clock_ns(CLOCK_REALTIME_COARSE) <= now) raw_syscall(SYS_nanosleep, &pause);
  return now;
}

// That word is the stock server's, and a worker ends a harness's iteration where it stops itself.
// The text keeps its length, so that workers and plain forks have the same layout.
static void decline_turns(void) {
  char *offset = environment_find(variables, TURN_OFFSET_ENV);
  if (offset) bytes_fill(offset, '0', string_length(offset));
}

// The server has put this off. A group's leader cannot start a session, nor can anyone while the
// origin is still in that group.
static void leave_own_group(const struct control *control) {
  raw_syscall(SYS_setpgid, 0, raw_syscall(SYS_getpgid, control->setup.engine_pid));
}

// The origin is the engine's child, so that the target finds no child that it did not start.
// Returns false in a plain run.
static bool start_origin(struct control *control, struct control_server *server) {
  server->status.has_asan = __asan_init != NULL;
  modules_publish(&server->status);
  uint64_t mask = os_change_mask(SIG_SETMASK, UINT64_MAX);
  long pid = raw_syscall(SYS_clone, CLONE_PARENT | SIGCHLD);
  if (pid == 0) {
    decline_turns();
    origin_live(control, server, mask);
    return false;
  }
  os_change_mask(SIG_SETMASK, mask);
  if (pid < 0) {
    refuse(&server->status, WHY_SYSTEM, "no process can be started for rewinding");
    return true;
  }
  server->launch.origin_pid = (int)pid;
  server->status.refusal[0] = '\0';
  server->status.attachment = CONTROL_LOADED;
  return true;
}

static void join(struct control *control) {
  bool is_cmplog = environment_find(variables, "___AFL_EINS_ZWEI_POLIZEI___") != NULL;
  struct control_server *server = &control->servers[is_cmplog ? CONTROL_CMPLOG : CONTROL_MAIN];
  const char *obstacle = find_obstacle();
  // Without the stock runtime this may be a launcher that is about to exec the real target.
  stays_in_environment = !has_stock_runtime();
  if (stays_in_environment) obstacle = "the program does not export the symbols of AFL++'s runtime";
  if (!obstacle) server->launch.set_up_began_ns = mark_beginning();
  leave_own_group(control);
  if (obstacle) refuse(&server->status, WHY_BUILD, obstacle);
  if (obstacle || start_origin(control, server)) raw_syscall(SYS_setsid);
}

static noreturn void enter_on_own_stack(void) {
  const char *id = environment_find(variables, CONTROL_ENV);
  size_t bytes = 0;
  os_start(variables);
  struct control *control = id ? attach((int)text_parse(&id, 10), &bytes) : NULL;
  if (control) {
    add_to_memory_limit(range_bytes(modules_own_range()), false);
    join(control);
    raw_syscall(SYS_shmdt, control);
    add_to_memory_limit(-bytes, !stays_in_environment);
  }
  stack_leave();
}

typedef int start_function(void *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);
__attribute__((visibility("default"))) start_function __libc_start_main;
static start_function *next_start;

__attribute__((constructor)) static void enter(int argc, char **argv, char **envp) {
  (void)argc, (void)argv;
  variables = envp;
  // Any later, these would wipe out an error that the program can still get from dlerror.
  next_start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
  fork_find_next();
  stack_enter(enter_on_own_stack);
}

// By now libc has set `environ` and ASan has read its options, and the program has yet to look.
int __libc_start_main(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack_end) {
  if (!stays_in_environment) environment_remove_ours();
  __attribute__((musttail)) return next_start(main, argc, argv, init, fini, loader_fini, stack_end);
}
