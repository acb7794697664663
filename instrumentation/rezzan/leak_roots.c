#include "rezzan/leak_roots.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "rezzan/fake_stack.h"
#include "rezzan/fatal.h"
#include "rezzan/interpose.h"
#include "rezzan/leak_mark.h"
#include "rezzan/lock.h"
#include "rezzan/pattern.h"
#include "rezzan/thread.h"
#include "rezzan/token.h"
#include "rezzan/world.h"

#define MAX_UNKNOWN_STACK_BYTES (64UL << 20)

enum { MAX_RANGES = 1 << 16, RED_ZONE_BYTES = 128 };

struct ranges {
  struct range *items;  // Mapped on first use.
  size_t count;
};

// The allocator's own pointers.
extern const char __start_rezzan_hot[] __attribute__((visibility("hidden")));
extern const char __stop_rezzan_hot[] __attribute__((visibility("hidden")));

static struct ranges regions, segments;
static struct own_stack own;

// A thread's variables lie below the address in its fs register, and libc's record of it above.
static size_t bytes_below_fs, bytes_above_fs;

static void append(struct ranges *ranges, struct range range) {
  if (!ranges->items) ranges->items = (struct range *)memory_map(MAX_RANGES * sizeof range);
  if (!ranges->items || ranges->count == MAX_RANGES)
    fatal("the leak check has no room for more than %zu ranges of roots", ranges->count);
  ranges->items[ranges->count++] = range;
}

void roots_init(void) {
  void (*get_tls_size)(size_t *, size_t *) = real_find_in(NULL, "_dl_get_tls_static_info");
  const uint32_t *record_bytes = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
  if (!get_tls_size || !record_bytes)
    fatal("detect_leaks: this libc does not say where its thread-local variables are");
  size_t total, alignment;
  get_tls_size(&total, &alignment);
  bytes_above_fs = *record_bytes;
  bytes_below_fs = total - bytes_above_fs;
  // Mapped now, so that a run need not.
  append(&segments, (struct range){0, 0});
}

INTERFACE(void __lsan_register_root_region(const void *begin, size_t bytes)) {
  bool is_held = lock_enter();
  if (options.detect_leaks)
    append(&regions, (struct range){(uintptr_t)begin, (uintptr_t)begin + bytes});
  lock_leave(is_held);
}

INTERFACE(void __lsan_unregister_root_region(const void *begin, size_t bytes)) {
  if (!options.detect_leaks) return;
  bool is_held = lock_enter();
  size_t i = regions.count;
  while (i && (regions.items[i - 1].begin != (uintptr_t)begin ||
               regions.items[i - 1].end != (uintptr_t)begin + bytes))
    i--;
  if (!i) fatal("__lsan_unregister_root_region: %zu bytes at %p are not registered", bytes, begin);
  regions.items[i - 1] = regions.items[--regions.count];
  lock_leave(is_held);
}

// The rewinding runtime remembers the arguments of calls, which would hide leaks from its runs.
static int add_segments(struct dl_phdr_info *file, size_t info_bytes, void *context) {
  (void)info_bytes;
  (void)context;
  if (pattern_matches("/librewind.so$", file->dlpi_name)) return 0;
  const struct range hot = {(uintptr_t)__start_rezzan_hot, (uintptr_t)__stop_rezzan_hot};
  for (size_t i = file->dlpi_phnum; i--;) {
    const ElfW(Phdr) *header = &file->dlpi_phdr[i];
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_W)) continue;
    uintptr_t begin = file->dlpi_addr + header->p_vaddr;
    struct range range = {begin, begin + header->p_memsz};
    if (range_has(range, hot.begin)) {
      append(&segments, (struct range){hot.end, range.end});
      range.end = hot.begin;
    }
    append(&segments, range);
  }
  return 0;
}

static const struct thread *record_of(uintptr_t fs) {
  return (const struct thread *)((uintptr_t)&thread - (uintptr_t)__builtin_thread_pointer() + fs);
}

static uintptr_t end_of_stack(const struct thread *record, uintptr_t sp, uintptr_t fs) {
  if (range_has(record->coroutine, sp)) return record->coroutine.end;
  if (range_has(record->stack, sp)) return record->stack.end;
  if (range_has(record->signal_stack, sp)) return record->signal_stack.end;
  if (fs - sp < MAX_UNKNOWN_STACK_BYTES) return fs;
  uintptr_t end = sp;
  while (end - sp < MAX_UNKNOWN_STACK_BYTES && memory_probe(end))
    end = round_up(end + 1, PAGE_BYTES);
  return end;
}

// Reading below the mapped part of the main stack would make it grow.
static void mark_from_used_stack(struct range stack) {
  uintptr_t begin = stack.end;
  while (begin > stack.begin &&
         raw_syscall(SYS_msync, round_down(begin - 1, PAGE_BYTES), PAGE_BYTES, MS_ASYNC) == 0)
    begin = round_down(begin - 1, PAGE_BYTES);
  mark_from_readable((struct range){max_size(begin, stack.begin), stack.end});
}

static void mark_from_thread(uintptr_t sp, uintptr_t fs) {
  const struct thread *record = record_of(fs);
  if (options.use_stacks) {
    mark_from_readable((struct range){sp, end_of_stack(record, sp, fs)});
    // A handler or a coroutine is running, and has left the thread's own stack at an unknown depth.
    if (mark_lost_count() && (!range_has(record->stack, sp) || range_has(record->coroutine, sp) ||
                              range_has(record->signal_stack, sp)))
      mark_from_used_stack(record->stack);
  }
  if (options.use_tls) mark_from((struct range){fs - bytes_below_fs, fs + bytes_above_fs});
}

// A moved frame's last word points to its place on the stack.
static void mark_from_moved_frame(struct range frame) {
  bool is_dead =
      range_has((struct range){own.begin, own.dead_end}, *word_at(frame.end - REZZAN_WORD));
  is_dead ? mark_old_from(frame) : mark_from(frame);
}

static void mark_from_segments(void) {
  for (size_t i = segments.count; options.use_globals && i--;) mark_from_globals(segments.items[i]);
}

struct request {
  struct census *census;
  enum purpose purpose;
  bool is_complete;
};

// The executable's globals come last, because they can be vast. But after set-up they come first,
// so that a stray copy on the stack does not take the place of a block's holder.
static void mark_from_process(enum purpose purpose) {
  if (purpose == FORGIVE) mark_from_segments();
  if (options.use_stacks) mark_old_from((struct range){own.begin, own.dead_end});
  mark_from_thread(own.dead_end, (uintptr_t)__builtin_thread_pointer());
  if (options.use_stacks && mark_lost_count()) fake_stack_visit(mark_from_moved_frame);
  if (purpose != FORGIVE) mark_from_segments();
  for (size_t i = 0; options.use_root_regions && i < regions.count; i++)
    mark_from_readable(regions.items[i]);
}

// Pointers may have moved while the other threads ran, so this starts afresh.
static void mark_from_world(const struct stopped_thread *threads, size_t count, void *context) {
  const struct request *request = context;
  mark_start(request->census, request->purpose != REPORT);
  for (const struct stopped_thread *each = threads; each < threads + count; each++) {
    // A thread that waits in the kernel has made a call, and keeps nothing where a call destroys
    // it.
    bool is_waiting = (long)each->registers.orig_rax >= 0;
    uintptr_t end = is_waiting ? (uintptr_t)each->vectors : (uintptr_t)(each + 1);
    if (options.use_registers) mark_from((struct range){(uintptr_t)each, end});
    mark_from_thread(each->registers.rsp - (is_waiting ? 0 : RED_ZONE_BYTES),
                     each->registers.fs_base);
  }
  mark_from_process(request->purpose);
}

// Runs inside dl_iterate_phdr, whose lock keeps libraries loaded.
static int mark_all(struct dl_phdr_info *file, size_t info_bytes, void *context) {
  (void)file;
  (void)info_bytes;
  struct request *request = context;
  bool is_held = lock_enter();
  segments.count = 0;
  REAL(dl_iterate_phdr)(add_segments, NULL);
  census_take(request->census);
  bool ages = request->purpose != REPORT;
  mark_start(request->census, ages);
  mark_from_process(request->purpose);
  request->is_complete =
      !mark_lost_count() || __libc_single_threaded || world_inspect(mark_from_world, request);
  mark_end_holders();
  for (size_t i = 0; ages && i < request->census->count; i++)
    if (!request->census->blocks[i].is_old) heap_age(request->census->blocks[i].begin);
  lock_leave(is_held);
  return 1;
}

bool roots_mark(struct census *census, struct own_stack stack, enum purpose purpose) {
  own = stack;
  struct request request = {census, purpose, false};
  REAL(dl_iterate_phdr)(mark_all, &request);
  return request.is_complete;
}
