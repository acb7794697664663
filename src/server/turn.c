#include "server/turn.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "handshake_words.h"

// The fork server writes the first before it forks, and the last once it has sent the status.
enum { NOT_STARTED, HARNESS_RUNS, HARNESS_WAITS, HARNESS_ENDED };

static bool is_wanted;

void turn_prepare(void) {
  is_wanted = !getenv("AFL_OLD_CHILD_SYNC");
  setenv("AFL_OLD_CHILD_SYNC", "1", 1);
}

// A map's size is a multiple of 8, so the remainder shows that the engine has added the word.
void turn_offer(struct link_launch *launch) {
  struct shmid_ds segment;
  if (!is_wanted) return;
  unsetenv("AFL_OLD_CHILD_SYNC");
  if (!launch->is_persistent || shmctl(launch->map_id, IPC_STAT, &segment) != 0 ||
      segment.shm_segsz % 8 != sizeof(uint32_t))
    return;
  launch->turn_offset = segment.shm_segsz - sizeof(uint32_t);
  char text[16];
  snprintf(text, sizeof text, "%u", launch->turn_offset);
  setenv(TURN_OFFSET_ENV, text, 1);
}

static _Atomic uint32_t *word_of(const struct server *server) {
  return (_Atomic uint32_t *)(server->coverage.map + server->shared->launch.turn_offset);
}

bool turn_give(const struct server *server) {
  uint32_t expected = HARNESS_WAITS;
  if (!atomic_compare_exchange_strong(word_of(server), &expected, HARNESS_RUNS)) return false;
  syscall(SYS_futex, word_of(server), FUTEX_WAKE, 1);
  return true;
}

void turn_dismiss(const struct server *server) {
  *word_of(server) = HARNESS_ENDED;
  syscall(SYS_futex, word_of(server), FUTEX_WAKE, 1);
}

enum turn_end turn_await(const struct server *server, uint64_t limit_ns) {
  for (uint64_t deadline = 0;;) {
    uint32_t state = *word_of(server);
    if (state == HARNESS_WAITS) return TURN_RETURNED;
    if (state == HARNESS_ENDED || server->is_gone) return TURN_HARNESS_ENDED;
    uint64_t now = now_ns();
    if (!deadline) deadline = now + limit_ns;
    if (now >= deadline) return TURN_TIMED_OUT;
    struct timespec left = ns_to_timespec((int64_t)(deadline - now));
    syscall(SYS_futex, word_of(server), FUTEX_WAIT, state, &left);
  }
}
