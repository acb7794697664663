#include "rewind/signals/timers.h"

#include <sys/time.h>

#include "base/bytes.h"
#include "rewind/clock/clock.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/threads/cpu_time.h"

// The kernel takes longer than this to deliver a signal, and counts the rest as overruns.
enum { SHORTEST_PERIOD_NS = 10000 };

// Only the first `count` of the timers are ever copied.
struct table {
  unsigned count, armed;
  int next_id;
  struct timer timers[MOST_TIMERS];
};

static struct table table, snapshot;
static bool has_changed;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define FOR_EACH_TIMER(timer) \
  for (struct timer *timer = table.timers; timer < table.timers + table.count; timer++)
// NOLINTEND(bugprone-macro-parentheses)

static void copy_table(struct table *to, const struct table *from) {
  bytes_copy(to, from, (const char *)&from->timers[from->count] - (const char *)from);
  has_changed = false;
}

void timers_start(void) {
  table.count = FIRST_POSIX_TIMER;
  table.timers[ITIMER_REAL] = (struct timer){.clock = CLOCK_MONOTONIC, .signal = SIGALRM};
  table.timers[ITIMER_VIRTUAL].signal = SIGVTALRM;
  table.timers[ITIMER_PROF].signal = SIGPROF;
  for (int index = ITIMER_VIRTUAL; index < FIRST_POSIX_TIMER; index++)
    table.timers[index].clock = CLOCK_PROCESS_CPUTIME_ID;
}

void timers_checkpoint(void) { copy_table(&snapshot, &table); }

void timers_rewind(void) {
  if (has_changed) copy_table(&table, &snapshot);
}

static void set_countdown(struct timer *timer, struct countdown countdown) {
  table.armed += (countdown.due != 0) - (timer->countdown.due != 0);
  timer->countdown = countdown;
  has_changed = threads.need_attention = true;
}

void timers_drop_all(void) {
  FOR_EACH_TIMER(timer) {
    if (timer != timers_fixed(TIMER_OF_CPU_LIMIT)) set_countdown(timer, (struct countdown){0});
  }
  table.count = FIRST_POSIX_TIMER;
  table.next_id = 0;
}

struct timer *timers_fixed(int index) {
  return &table.timers[index];
}

static bool is_posix(const struct timer *timer) { return timer >= timers_fixed(FIRST_POSIX_TIMER); }

struct timer *timers_create(void) {
  if (table.count == MOST_TIMERS) return NULL;
  has_changed = true;
  table.timers[table.count] = (struct timer){.id = table.next_id++};
  return &table.timers[table.count++];
}

struct timer *timers_find(int id) {
  FOR_EACH_TIMER(timer) if (is_posix(timer) && timer->id == id) return timer;
  return NULL;
}

void timers_delete(struct timer *timer) {
  signals_drop_of_timer(timer->id);
  set_countdown(timer, (struct countdown){0});
  *timer = table.timers[--table.count];
}

unsigned timers_posix_count(void) { return table.count - FIRST_POSIX_TIMER; }

static bool counts_cpu_time(const struct timer *timer) {
  return timer->clock == CLOCK_PROCESS_CPUTIME_ID;
}

static int64_t read_clock_of(const struct timer *timer) {
  return counts_cpu_time(timer) ? cpu_time_read(NULL) : clock_read(timer->clock);
}

static int add_overruns(int overrun, uint64_t more) {
  return (int)min_size(overrun + more, INT_MAX);
}

// A POSIX timer has at most one signal pending, which counts the expirations that it stands for.
static bool notify(struct timer *timer, uint64_t expirations) {
  siginfo_t info = {.si_signo = timer->signal, .si_code = SI_KERNEL};
  if (!is_posix(timer)) return signals_send(NULL, &info);
  siginfo_t *pending = signals_find_of_timer(timer->id);
  if (pending) {
    timer->queued_overrun = pending->si_overrun = add_overruns(pending->si_overrun, expirations);
    return true;
  }
  timer->delivered_overrun = timer->queued_overrun;
  timer->queued_overrun = info.si_overrun = add_overruns(0, expirations - 1);
  info.si_code = SI_TIMER;
  info.si_timerid = timer->id;
  info.si_value = timer->value;
  struct thread *thread = timer->thread_id ? thread_find(timer->thread_id) : NULL;
  return (timer->thread_id && !thread) || signals_send(thread, &info);
}

static long expire(struct timer *timer, int64_t now) {
  struct countdown countdown = timer->countdown;
  uint64_t expirations = countdown_expire(&countdown, now);
  if (!expirations) return 0;
  if (timer == timers_fixed(TIMER_OF_CPU_LIMIT)) return run_bail(WHY_SETTING, "reaches RLIMIT_CPU");
  if (timer->signal && !notify(timer, expirations)) return signals_bail_on_full_queue();
  set_countdown(timer, countdown);
  return 0;
}

// If the signal finds no room, the timer stays due and the run bails when it leaves the gate.
struct itimerspec timer_setting(struct timer *timer) {
  int64_t now = timer->countdown.due ? read_clock_of(timer) : 0;
  expire(timer, now);
  return countdown_setting(&timer->countdown, now);
}

void timer_set(struct timer *timer, const struct itimerspec *setting, bool is_absolute) {
  bool is_on = setting->it_value.tv_sec || setting->it_value.tv_nsec;
  int64_t origin = is_on && !is_absolute ? read_clock_of(timer) : 0;
  set_countdown(timer, is_on ? countdown_from(setting, origin) : (struct countdown){0});
  timer->queued_overrun = timer->delivered_overrun = 0;
}

int timer_overrun(const struct timer *timer) {
  return signals_find_of_timer(timer->id) ? timer->delivered_overrun : timer->queued_overrun;
}

bool timers_are_armed(void) { return table.armed; }

bool timers_follow_one_thread(void) {
  FOR_EACH_TIMER(timer) if (timer->is_of_one_thread) return true;
  return false;
}

int64_t timers_next(void) {
  int64_t next = WAIT_FOREVER;
  if (!table.armed) return next;
  FOR_EACH_TIMER(timer) {
    if (counts_cpu_time(timer) || !timer->signal) continue;
    int64_t left = countdown_left(&timer->countdown, clock_last_read(timer->clock));
    bool is_hurried = timer->countdown.interval && timer->countdown.interval < SHORTEST_PERIOD_NS;
    next = ns_min(next, is_hurried && left < SHORTEST_PERIOD_NS ? SHORTEST_PERIOD_NS : left);
  }
  return next;
}

long timers_fire(void) {
  if (!table.armed) return 0;
  FOR_EACH_TIMER(timer) {
    if (!timer->countdown.due || counts_cpu_time(timer)) continue;
    long verdict = expire(timer, clock_last_read(timer->clock));
    if (verdict) return verdict;
  }
  return 0;
}

// Looking is no draw, so that a timer that never expires leaves the run as it would be without.
long timers_catch_up(void) {
  FOR_EACH_TIMER(timer) {
    if (!timer->countdown.due) continue;
    int64_t now = counts_cpu_time(timer) ? cpu_time_peek() : clock_peek(timer->clock);
    if (now < timer->countdown.due) continue;
    draws_note_chance();
    long verdict = expire(timer, read_clock_of(timer));
    if (verdict) return verdict;
  }
  return 0;
}
