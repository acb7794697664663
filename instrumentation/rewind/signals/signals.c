#include "rewind/signals/signals.h"

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/run/run.h"

#define HARMLESS \
  (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define STOPPING \
  (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
// The kernel delivers these before any other.
#define SYNCHRONOUS                                                                      \
  (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | \
   SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSYS))

enum { FIRST_REAL_TIME = 32 };

struct queued {
  struct thread *thread;  // NULL for the process.
  siginfo_t info;
};

// Only the first `count` of the entries are ever copied.
struct queue {
  uint64_t of_process;
  uint64_t sent;
  int fatal;
  unsigned count;
  struct queued entries[MOST_PENDING_SIGNALS];
};

static struct action actions[LAST_SIGNAL + 1], snapshot_actions[LAST_SIGNAL + 1];
static uint64_t changed_actions;
static struct queue queue, snapshot_queue;

static int lowest_signal(uint64_t set) { return __builtin_ctzl(set) + 1; }

static void copy_queue(struct queue *to, const struct queue *from) {
  bytes_copy(to, from, (const char *)&from->entries[from->count] - (const char *)from);
}

void signals_start(void) {
  for (int number = 1; number <= LAST_SIGNAL; number++)
    raw_syscall(SYS_rt_sigaction, number, NULL, &actions[number], sizeof(uint64_t));
  threads.current->signals.mask = os_change_mask(SIG_BLOCK, 0);
  raw_syscall(SYS_sigaltstack, NULL, &threads.current->signals.alternate_stack);
}

void signals_checkpoint(void) {
  bytes_copy(snapshot_actions, actions, sizeof actions);
  changed_actions = 0;
  copy_queue(&snapshot_queue, &queue);
}

void signals_rewind(void) {
  for (; changed_actions; changed_actions &= changed_actions - 1)
    actions[lowest_signal(changed_actions)] = snapshot_actions[lowest_signal(changed_actions)];
  if (queue.sent != snapshot_queue.sent || snapshot_queue.count)
    copy_queue(&queue, &snapshot_queue);
}

static uint64_t *pending_of(struct thread *thread) {
  return thread ? &thread->signals.pending : &queue.of_process;
}

static struct queued *find(const struct thread *thread, int number) {
  for (struct queued *entry = queue.entries; entry < queue.entries + queue.count; entry++)
    if (entry->thread == thread && entry->info.si_signo == number) return entry;
  return NULL;
}

static void drop(struct queued *entry) {
  struct thread *thread = entry->thread;
  int number = entry->info.si_signo;
  bytes_copy(entry, entry + 1, (queue.entries + --queue.count - entry) * sizeof *entry);
  if (!find(thread, number)) *pending_of(thread) &= ~SIGNAL_BIT(number);
}

static void drop_everywhere(uint64_t set) {
  for (unsigned i = queue.count; i-- > 0;)
    if (set & SIGNAL_BIT(queue.entries[i].info.si_signo)) drop(&queue.entries[i]);
}

void signals_drop_all(struct thread *thread) {
  for (unsigned i = queue.count; i-- > 0;)
    if (queue.entries[i].thread == thread) drop(&queue.entries[i]);
}

const struct action *signals_action(int number) { return &actions[number]; }

void signals_set_action(int number, struct action action) {
  actions[number] = action;
  changed_actions |= SIGNAL_BIT(number);
  if (signal_is_ignored(number)) drop_everywhere(SIGNAL_BIT(number));
}

static bool is_default_of(int number, uint64_t set) {
  return actions[number].handler == (void *)SIG_DFL && set & SIGNAL_BIT(number);
}

bool signal_is_ignored(int number) {
  return actions[number].handler == (void *)SIG_IGN || is_default_of(number, HARMLESS);
}

bool signal_stops(int number) { return is_default_of(number, STOPPING); }

// Like the kernel, this prefers the main thread.
static const struct thread *taker_of(const struct thread *target, uint64_t bit) {
  if (target) return target->signals.mask & bit ? NULL : target;
  FOR_EACH_THREAD(thread) if (!(thread->signals.mask & bit)) return thread;
  return NULL;
}

static bool enqueue(struct thread *thread, const siginfo_t *info) {
  uint64_t *pending = pending_of(thread), bit = SIGNAL_BIT(info->si_signo);
  if (*pending & bit && info->si_signo < FIRST_REAL_TIME && info->si_code != SI_TIMER) return true;
  if (queue.count == MOST_PENDING_SIGNALS) return false;
  struct queued *entry = &queue.entries[queue.count++];
  *entry = (struct queued){.thread = thread};
  bytes_copy(&entry->info, info, KEPT_INFO_BYTES);
  *pending |= bit;
  return true;
}

bool signals_send(struct thread *thread, const siginfo_t *info) {
  int number = info->si_signo;
  uint64_t bit = SIGNAL_BIT(number);
  queue.sent++;
  threads.need_attention = true;
  if (number == SIGCONT) drop_everywhere(STOPPING);
  if (bit & STOPPING) drop_everywhere(SIGNAL_BIT(SIGCONT));
  const struct thread *taker = taker_of(thread, bit);
  if (!taker || taker->signals.awaited & bit) return enqueue(thread, info);
  if (signal_is_ignored(number)) return true;
  // The process ends at once, also if the thread that takes the signal would not run for a while.
  if (!queue.fatal && is_default_of(number, ~STOPPING)) queue.fatal = number;
  return enqueue(thread, info);
}

long signals_bail_on_full_queue(void) {
  return run_bail(WHY_QUOTA, "has more than %d signals pending", MOST_PENDING_SIGNALS);
}

void signals_force(const siginfo_t *info) {
  int number = info->si_signo;
  bool is_handled =
      action_has_handler(&actions[number]) && taker_of(threads.current, SIGNAL_BIT(number));
  if (!signals_send(threads.current, info) || !is_handled) queue.fatal = number;
}

int signals_fatal(void) { return queue.fatal; }
uint64_t signals_sent(void) { return queue.sent; }
bool signals_are_pending(void) { return queue.count; }
unsigned signals_pending_count(void) { return queue.count; }

uint64_t signals_pending_for(const struct thread *thread) {
  return thread->signals.pending | queue.of_process;
}

uint64_t signals_due(struct thread *thread) {
  uint64_t due = signals_pending_for(thread) & ~thread->signals.mask;
  for (uint64_t left = due; left; left &= left - 1) {
    int number = lowest_signal(left);
    uint64_t bit = SIGNAL_BIT(number);
    if (!(thread->signals.pending & bit) && taker_of(NULL, bit) != thread) {
      due &= ~bit;
    } else if (signal_is_ignored(number) && !(thread->signals.awaited & bit)) {
      for (struct queued *entry; (entry = find(thread, number)) || (entry = find(NULL, number));)
        drop(entry);
      due &= ~bit;
    }
  }
  return due;
}

bool signals_take(uint64_t wanted, siginfo_t *info) {
  struct thread *thread = threads.current->signals.pending & wanted ? threads.current : NULL;
  uint64_t set = *pending_of(thread) & wanted;
  if (!set) return false;
  struct queued *entry = find(thread, lowest_signal(set & SYNCHRONOUS ? set & SYNCHRONOUS : set));
  *info = entry->info;
  drop(entry);
  return true;
}

static struct queued *find_of_timer(int timer_id) {
  for (struct queued *entry = queue.entries; entry < queue.entries + queue.count; entry++)
    if (entry->info.si_code == SI_TIMER && entry->info.si_timerid == timer_id) return entry;
  return NULL;
}

siginfo_t *signals_find_of_timer(int timer_id) {
  struct queued *entry = find_of_timer(timer_id);
  return entry ? &entry->info : NULL;
}

void signals_drop_of_timer(int timer_id) {
  struct queued *entry = find_of_timer(timer_id);
  if (entry) drop(entry);
}
