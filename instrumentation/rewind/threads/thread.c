#include "rewind/threads/thread.h"

#include <sys/prctl.h>

#include "base/bytes.h"
#include "base/check.h"
#include "base/syscall.h"
#include "rewind/clock/clock.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"
#include "rewind/threads/processor.h"
#include "vfs/vfs.h"

// The kernel's ids stay below this. So one of ours that reaches the kernel names no real process.
enum { FIRST_VIRTUAL_ID = 1 << 22 };

// A slot outlives its thread. Start-up saves registers to the first area and runs to the second, so
// a rewind copies the record back, and with it the pointer to the first.
struct slot {
  struct thread thread, snapshot;
  struct slot *next_free;
  bool is_in_snapshot;
  _Alignas(UNITS_ALIGNMENT) char areas[];
};

struct threads threads;
static struct threads snapshot;
static struct slot *slots[MOST_THREADS], *free_slots;
static unsigned slot_count;
static bool slots_have_changed, has_moved;

static struct slot *slot_of(struct thread *thread) { return (struct slot *)thread; }

static struct slot *take_slot(void) {
  struct slot *slot = free_slots;
  slots_have_changed = true;
  if (slot) {
    free_slots = slot->next_free;
    return slot;
  }
  CHECK(slot_count < MOST_THREADS, "clone keeps to the limit on threads");
  slot = zone_map(sizeof *slot + 2 * units_bytes());
  if (slot) slots[slot_count++] = slot;
  return slot;
}

static void free_slot(struct slot *slot) {
  slot->next_free = free_slots;
  free_slots = slot;
}

static void save_registers(struct thread *thread) {
  thread->frame = target_frame;
  thread->units = slot_of(thread)->areas + (run.phase == PHASE_RUN ? units_bytes() : 0);
  units_save(thread->units);
  bases_read(&thread->fs_base, &thread->gs_base);
}

static void make_current(struct thread *thread) {
  threads.current = thread;
  vfs_set_wait(&thread->wait);
}

static void load_registers(struct thread *thread) {
  target_frame = thread->frame;
  units_load(thread->units);
  bases_write(thread->fs_base, thread->gs_base);
  make_current(thread);
}

void thread_follow_affinity(const struct thread *from, const struct thread *to) {
  const cpu_set_t *wanted = &to->settings.affinity;
  if (!to->settings.has_affinity ||
      (from && bytes_equal(&from->settings.affinity, wanted, sizeof *wanted)))
    return;
  raw_syscall(SYS_sched_setaffinity, 0, sizeof *wanted, wanted);
  has_moved = true;
}

bool threads_start(void) {
  struct slot *slot = take_slot();
  if (!slot) return false;
  struct thread *thread = &slot->thread;
  threads = (struct threads){.first = thread, .count = 1};
  thread->id = run.pid;
  thread->signals.alternate_stack.ss_flags = SS_DISABLE;
  raw_syscall(SYS_prctl, PR_GET_NAME, thread->settings.name);
  make_current(thread);
  return true;
}

void threads_checkpoint(void) {
  save_registers(threads.current);
  snapshot = threads;
  FOR_EACH_THREAD(thread) {
    slot_of(thread)->snapshot = *thread;
    slot_of(thread)->is_in_snapshot = true;
  }
  slots_have_changed = false;
}

void threads_rewind(void) {
  threads = snapshot;
  FOR_EACH_THREAD(thread) *thread = slot_of(thread)->snapshot;
  if (has_moved) thread_follow_affinity(NULL, threads.current);
  has_moved = false;
  if (slots_have_changed) {
    free_slots = NULL;
    for (unsigned i = slot_count; i-- > 0;)
      if (!slots[i]->is_in_snapshot) free_slot(slots[i]);
  }
  slots_have_changed = false;
}

void threads_begin_run(void) {
  threads.switched_at = 0;
  load_registers(threads.current);
}

int thread_new_id(void) { return FIRST_VIRTUAL_ID + (int)++threads.created; }

struct thread *thread_create(void) {
  struct slot *slot = take_slot();
  if (!slot) return NULL;
  const struct thread *parent = threads.current;
  struct thread *thread = &slot->thread, **link = &threads.first;
  *thread = (struct thread){
      .id = thread_new_id(),
      .signals = {.mask = parent->signals.mask, .alternate_stack.ss_flags = SS_DISABLE},
      .settings = parent->settings};
  save_registers(thread);
  while (*link) link = &(*link)->next;
  *link = thread;
  threads.count++;
  threads.need_attention = true;
  return thread;
}

// The record keeps its `next`, from which the scheduler goes on.
void thread_remove(struct thread *thread) {
  struct thread **link = &threads.first;
  while (*link != thread) link = &(*link)->next;
  *link = thread->next;
  threads.count--;
  thread->id = 0;
  free_slot(slot_of(thread));
  slots_have_changed = true;
}

struct thread *thread_find(int id) {
  if (!id) return threads.current;
  FOR_EACH_THREAD(thread) if (thread->id == id) return thread;
  return NULL;
}

bool thread_id_is_virtual(int id) { return id > FIRST_VIRTUAL_ID; }

void thread_count_cpu_time(void) {
  int64_t now = clock_of_machine(), spent = threads.switched_at ? now - threads.switched_at : 0;
  threads.switched_at = now;
  if (threads.current->id == run.pid) return;
  threads.current->cpu_ns += spent;
  threads.others_cpu_ns += spent;
}

void thread_switch_to(struct thread *thread) {
  if (thread == threads.current) return;
  thread_count_cpu_time();
  thread_follow_affinity(threads.current, thread);
  if (threads.current->id) save_registers(threads.current);
  load_registers(thread);
}
