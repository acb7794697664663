// The target's signals. The kernel knows nothing of their actions, masks or queues: the runtime
// keeps them here, and delivers a signal when its thread leaves the gate.
#pragma once

#include "rewind/os/os.h"
#include "rewind/threads/thread.h"

enum { LAST_SIGNAL = 64, MOST_PENDING_SIGNALS = 1024 };
enum { KEPT_INFO_BYTES = 48 };  // The kernel keeps only this much of a siginfo.

#define UNSTOPPABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define SA_RESTORER 0x04000000UL

// As rt_sigaction takes it.
struct action {
  void *handler;
  uint64_t flags;
  void *restorer;
  uint64_t mask;
};

// Adopts what the process has inherited.
void signals_start(void);
void signals_checkpoint(void);
void signals_rewind(void);

const struct action *signals_action(int number);
void signals_set_action(int number, struct action action);

static inline bool action_has_handler(const struct action *action) {
  return action->handler != (void *)SIG_DFL && action->handler != (void *)SIG_IGN;
}

// Whether delivering the signal would do nothing, or would stop the process.
bool signal_is_ignored(int number);
bool signal_stops(int number);

// Sends a signal to a thread, or with NULL to the process. Returns false if the queue is full.
bool signals_send(struct thread *thread, const siginfo_t *info);
long signals_bail_on_full_queue(void);

// Sends the current thread a signal for what it has just done. Blocked or ignored, that is fatal.
void signals_force(const siginfo_t *info);

// The signal that has ended the process, or 0.
int signals_fatal(void);

// Grows with every signal sent.
uint64_t signals_sent(void);

bool signals_are_pending(void);
unsigned signals_pending_count(void);

// Of the thread and of the process, blocked or not.
uint64_t signals_pending_for(const struct thread *thread);

// The signals that interrupt this thread now.
uint64_t signals_due(struct thread *thread);

// Dequeues for the current thread the first of `wanted`. Returns false if none is pending.
bool signals_take(uint64_t wanted, siginfo_t *info);

// The pending signal of a POSIX timer, or NULL.
siginfo_t *signals_find_of_timer(int timer_id);
void signals_drop_of_timer(int timer_id);

// Drops what is pending for a thread, or with NULL for the process.
void signals_drop_all(struct thread *thread);
