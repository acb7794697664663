// Under the fuzzer, a leak is charged to an input. What is lost before the first one is forgiven,
// and all blocks that have been through a check are old. An input that leaves no block of its own,
// frees no old one and leaves their holders alone is taken to have lost nothing, and costs no
// search.

#include "rezzan/leak.h"

#include <pthread.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/text.h"
#include "rezzan/entry.h"
#include "rezzan/fatal.h"
#include "rezzan/incident.h"
#include "rezzan/leak_holders.h"
#include "rezzan/leak_mark.h"
#include "rezzan/leak_roots.h"
#include "rezzan/lock.h"
#include "rezzan/printer.h"
#include "rezzan/suppressions.h"
#include "rezzan/thread.h"

OPTIONAL int __lsan_is_turned_off(void);
int __cxa_atexit(void (*function)(void *), void *argument, void *module);

// In leak_entry.S. Call it last, so that the caller leaves no frame.
int leak_enter(int (*function)(struct own_stack), uintptr_t dead_end);

static bool has_made_final_check, has_seen_input;
static size_t old_blocks_at_check;

static void print_objects(const struct census *census) {
  printer_text("Objects leaked:\n");
  for (const struct counted *block = census->blocks; block < census->blocks + census->count;
       block++)
    if (block->standing != STANDING_REACHED)
      printer_text("%p (%zu bytes)\n", (void *)block->begin, block->bytes);
  printer_text("\n");
}

static void print_leaks(struct census *census) {
  mark_indirect();
  printer_text("\n");
  printer_opening("LeakSanitizer");
  printer_text("detected memory leaks\n\n");
  if (options.report_objects) print_objects(census);
  size_t groups = census_group(census), bytes = 0, blocks = 0, i = 0;
  for (; i < groups && census->blocks[i].standing != STANDING_REACHED; i++) {
    const struct counted *group = &census->blocks[i];
    bytes += group->bytes;
    blocks += group->members;
    if (options.max_leaks && i >= options.max_leaks) continue;
    printer_text("%s leak of %zu byte(s) in %u object(s) allocated from:\n",
                 group->standing == STANDING_LOST ? "Direct" : "Indirect", group->bytes,
                 group->members);
    printer_kept_trace(group->allocated);
  }
  if (options.max_leaks && i > options.max_leaks)
    printer_text("Omitting %zu more leak(s).\n", i - options.max_leaks);
  suppressions_print_used();
  char summary[80];
  text_format(summary, sizeof summary, "%zu byte(s) leaked in %zu allocation(s).", bytes, blocks);
  printer_summary(summary, NULL);
}

// No thread can reach a lost block, so these need no lock to read it.
static void excuse(struct census *census, enum purpose purpose) {
  struct counted *end = census->blocks + census->count;
  for (struct counted *block = census->blocks; block < end; block++)
    if (block->standing != STANDING_REACHED)
      block->is_ignored =
          purpose == FORGIVE || suppressions_cover_leak(block->allocated, block->bytes);
  for (struct counted *block = census->blocks; block < end; block++) {
    if (block->standing != STANDING_REACHED && block->is_ignored && purpose != REPORT)
      heap_ignore(block->begin);
    if (block->is_ignored) mark_block(block);
  }
}

static bool search(enum purpose purpose, struct own_stack stack) {
  printer_acquire();
  struct census census;
  bool is_complete = roots_mark(&census, stack, purpose);
  if (purpose != REPORT) old_blocks_at_check = heap_usage.old_blocks;
  if (!is_complete)
    printer_text(
        "ReZZan: warning: leaks are not looked for, because the threads cannot be stopped\n"
        "hint: this needs ptrace and /proc, so it does not work under a debugger or strace\n");
  else if (mark_lost_count())
    excuse(&census, purpose);
  bool has_leaks = is_complete && mark_lost_count();
  has_leaks ? print_leaks(&census) : suppressions_print_used();
  census_drop(&census);
  printer_release();
  return has_leaks;
}

static bool is_young(const void *buffer) {
  struct heap_block block;
  return heap_live_block_around((uintptr_t)buffer, &block) && !block.is_old;
}

static bool may_have_lost_old(void) {
  bool is_held = lock_enter();
  bool has_changed = heap_usage.old_blocks != old_blocks_at_check || holders_have_changed();
  lock_leave(is_held);
  return has_changed;
}

// libc's own streams get their buffers when they are first used, and keep them.
static bool may_have_lost(void) {
  extern FILE _IO_2_1_stdin_, _IO_2_1_stdout_, _IO_2_1_stderr_;
  size_t young = heap_usage.live_blocks - heap_usage.old_blocks;
  if (young > 3 || may_have_lost_old()) return true;
  return young && young > (size_t)is_young(_IO_2_1_stdin_._IO_buf_base) +
                              is_young(_IO_2_1_stdout_._IO_buf_base) +
                              is_young(_IO_2_1_stderr_._IO_buf_base);
}

static bool is_wanted(void) {
  return options.detect_leaks && !(__lsan_is_turned_off && __lsan_is_turned_off());
}

static void end_for_leaks(void) {
  if (!options.exitcode) return;
  printer_acquire();
  incident_end_process();
}

static int check_and_go_on(struct own_stack stack) {
  return is_wanted() && may_have_lost() && search(REPORT, stack);
}

static int check_finally(struct own_stack stack) {
  if (has_made_final_check) return 0;
  has_made_final_check = true;
  if (check_and_go_on(stack)) end_for_leaks();
  return 0;
}

static void check_at_exit(void *unused) {
  (void)unused;
  leak_enter(check_finally, 0);
}

static int check_input(struct own_stack stack) {
  enum purpose purpose = has_seen_input ? CHARGE_INPUT : FORGIVE;
  if (!has_made_final_check && is_wanted() && may_have_lost() && search(purpose, stack))
    end_for_leaks();
  return 0;
}

static int check_and_take_input(struct own_stack stack) {
  check_input(stack);
  has_seen_input = true;
  return 0;
}

static bool charges_inputs(void) {
  return options.detect_leaks && options.is_fuzzing && options.leak_check_at_exit;
}

void __rezzan_before_fork_server(void) {
  if (charges_inputs()) leak_enter(check_input, 0);
}

// After the libraries' constructors, and before the fork server's.
__attribute__((constructor(101))) static void forgive_libraries(void) {
  __rezzan_before_fork_server();
}

void __rezzan_between_inputs(void) {
  if (charges_inputs()) leak_enter(check_and_take_input, 0);
}

void leak_after_input(uintptr_t frame_end) {
  if (charges_inputs()) leak_enter(check_input, frame_end);
}

static void ignore(const struct heap_block *block, void *context) {
  (void)context;
  heap_ignore(block->begin);
}

static bool had_threads;

static void before_fork(void) { had_threads = !__libc_single_threaded; }

// The other threads are gone, and with them whatever they pointed to.
static void after_fork(void) {
  if (had_threads) heap_each_live(ignore, NULL);
}

// Registered before any other, so it runs after all destructors.
void leak_init(void) {
  if (!options.detect_leaks) return;
  census_init();
  roots_init();
  if (charges_inputs()) holders_init();
  pthread_atfork(before_fork, NULL, after_fork);
  if (options.leak_check_at_exit) REAL(__cxa_atexit)(check_at_exit, NULL, NULL);
}

INTERFACE(void __lsan_do_leak_check(void)) { leak_enter(check_finally, 0); }

INTERFACE(int __lsan_do_recoverable_leak_check(void)) { return leak_enter(check_and_go_on, 0); }

INTERFACE(void __lsan_disable(void)) { thread.leaks_disabled++; }

INTERFACE(void __lsan_enable(void)) {
  if (!thread.leaks_disabled) fatal("__lsan_enable is called without a __lsan_disable before it");
  thread.leaks_disabled--;
}

INTERFACE(void __lsan_ignore_object(const void *pointer)) {
  struct heap_block block;
  if (options.detect_leaks && heap_live_block_around((uintptr_t)pointer, &block))
    heap_ignore(block.begin);
}
