// How the runtime enters a target.
//
// It is preloaded, so programs built by stock AFL++ need no rebuild. The stock runtime does the
// handshake, which differs between releases, and reads the first request. Its first fork() then
// becomes our server, and each run is that call returning 0.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/syscall.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/environment.h"
#include "rewind/server/server.h"
#include "rewind/stack.h"
#include "rewind/stock.h"

typedef pid_t fork_function(void);

static int server_pid;  // Non-zero while waiting to take over.
static bool target_reads_memory;

static fork_function *next_fork(void) {
  static fork_function *next;
  if (!next) next = (fork_function *)dlsym(RTLD_NEXT, "fork");
  return next;
}

ON_WAY_OUT static pid_t take_over_fork(void) {
  bool is_stock_server =
      server_pid && __afl_already_initialized_forkserver && raw_syscall(SYS_getpid) == server_pid;
  if (!is_stock_server) return next_fork()();
  server_pid = 0;
  server_take_over(next_fork(), target_reads_memory);
  return 0;
}

__attribute__((visibility("default"), alias("take_over_fork"))) pid_t fork(void);

static bool has_stock_runtime(void) {
  return &__afl_sharedmem_fuzzing && &__afl_already_initialized_forkserver && &__afl_final_loc &&
         &__afl_fuzz_len;
}

static const char *find_obstacle(void) {
  if (!has_stock_runtime()) return "the program does not export the symbols of AFL++'s runtime";
  if (__msan_init) return "MSan builds are not rewound";
  if (__tsan_init) return "TSan builds are not rewound";
  if (__lsan_init && !__asan_init) return "LSan builds are not rewound";
  // A sanitizer's interceptor leads on to us.
  fork_function *first = (fork_function *)dlsym(RTLD_DEFAULT, "fork");
  if (first != take_over_fork && first != __interceptor_fork)
    return "the program defines its own fork";
  return NULL;
}

__attribute__((constructor)) static void enter(void) {
  const char *segment_id = environment_get(CONTROL_ENV);
  if (!segment_id) return;
  bool has_pipes = raw_syscall(SYS_fcntl, ENGINE_ANSWER_FD, F_GETFD) >= 0;
  bool is_cmplog = environment_get("___AFL_EINS_ZWEI_POLIZEI___") != NULL;
  bool is_target = has_pipes && campaign_join(segment_id, is_cmplog);
  // Without the stock runtime this may be a launcher that is about to exec the real target.
  if (!is_target || has_stock_runtime()) environment_remove_ours();
  if (!is_target) return;

  const char *obstacle = find_obstacle();
  if (!obstacle && !campaign_move_to_zone()) obstacle = "the runtime's address range is in use";
  if (obstacle) {
    campaign_refuse(obstacle);
    campaign_leave();
    return;
  }
  target_reads_memory = __afl_sharedmem_fuzzing;
  __afl_sharedmem_fuzzing = 1;
  server_pid = campaign.server_pid;
  campaign.status->attachment = CONTROL_LOADED;
}
