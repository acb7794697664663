// Starting, watching and ending the server's children.
//
// SIGCHLD stays blocked in the server, and is its one wake-up call. A child that has ended keeps
// its pid until it is reaped, so the engine can never signal a stranger.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
  int pid;  // 0 if there is none.
};

void children_begin(pid_t (*libc_fork)(void));

// Returns true in the child, which then has the signal mask of a stock one. It must be libc's fork,
// which runs the target's fork handlers and renews the thread id that glibc keeps.
bool child_fork(struct child *child);

enum child_state { CHILD_RUNNING, CHILD_STOPPED, CHILD_ENDED };
enum child_state child_state(const struct child *child);

// Waits until the child ends, or with `or_stop` until it stops. Returns its wait status.
int child_wait(struct child *child, bool or_stop);

// Kills the child if it has not ended, and returns its wait status.
int child_kill(struct child *child);

// Returns after the next SIGCHLD, or at `deadline_ns`. Returns false if that has already passed.
bool children_sleep(uint64_t deadline_ns);

// Has children_reap clear `child` once it has ended.
void children_remember(struct child *child);

// Reaps what has ended, also the keepers that workers leave. Only call it between runs.
void children_reap(void);
