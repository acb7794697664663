// Interval timers and POSIX timers, on the run's clock. The kernel has none of them.
#pragma once

#include "base/countdown.h"
#include "rewind/signals/signals.h"

// The first three are those of setitimer, by their `which`. The next stands for RLIMIT_CPU.
enum { TIMER_OF_CPU_LIMIT = 3, FIRST_POSIX_TIMER };
enum { MOST_POSIX_TIMERS = 256, MOST_TIMERS = FIRST_POSIX_TIMER + MOST_POSIX_TIMERS };

struct timer {
  int id;
  clockid_t clock;        // CLOCK_PROCESS_CPUTIME_ID for any kind of processor time.
  bool is_of_one_thread;  // Right only as long as the process has no other.
  struct countdown countdown;
  int signal;     // 0 for none.
  int thread_id;  // Whom the signal goes to, or 0 for the process.
  union sigval value;
  int queued_overrun, delivered_overrun;
};

void timers_start(void);
void timers_checkpoint(void);
void timers_rewind(void);

// As in the child of a fork.
void timers_drop_all(void);

struct timer *timers_fixed(int index);

// Ids count from 0 and are never reused, as in a fresh process. Both return NULL on failure.
struct timer *timers_create(void);
struct timer *timers_find(int id);
void timers_delete(struct timer *timer);
unsigned timers_posix_count(void);

// Both read the clock, unless the timer is off.
struct itimerspec timer_setting(struct timer *timer);
void timer_set(struct timer *timer, const struct itimerspec *setting, bool is_absolute);

// For the signal that was delivered last.
int timer_overrun(const struct timer *timer);

bool timers_are_armed(void);
bool timers_follow_one_thread(void);

// The time until the next one would send a signal if every thread waited, or WAIT_FOREVER.
int64_t timers_next(void);

// Sends the signals of those that have expired by the clock's last reading. Returns 0 or a verdict.
long timers_fire(void);

// The same, but by the real time and processor time that have passed.
long timers_catch_up(void);
