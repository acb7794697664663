#include "rezzan/trace.h"

#include <execinfo.h>

#include "base/bytes.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/thread.h"

// Kept traces are never changed or dropped. An id counts cells from the start of the store, whose
// first cells hold the hash table. When the store is full, new traces go unrecorded.
enum { CELL_BYTES = 64, BUCKETS = 1 << 13 };
#define STORE_BYTES ((size_t)CELL_BYTES << TRACE_ID_BITS)

struct kept {
  uint64_t hash;  // Stands for the frames and the thread.
  trace_id next;
  uint32_t thread : 24, count : 8;
  uintptr_t frames[];
};

struct frame {
  uintptr_t caller, return_address;
};

static _Atomic trace_id *_Atomic buckets;
static size_t used_bytes = BUCKETS * sizeof(trace_id);

bool trace_is_runtime(uintptr_t pc) {
  extern const char __start_rezzan_text[] __attribute__((visibility("hidden")));
  extern const char __stop_rezzan_text[] __attribute__((visibility("hidden")));
  return pc >= (uintptr_t)__start_rezzan_text && pc < (uintptr_t)__stop_rezzan_text;
}

// Code without frame pointers leaves anything in rbp, so each step must stay on the stack. Only the
// runtime's innermost frames are trusted without: further out, one may be a dead frame's remains.
static inline uint64_t follow(struct trace *trace, uintptr_t frame, size_t limit) {
  uintptr_t end = thread_stack_of(frame).end;
  uint64_t hash = trace->thread;
  size_t count = trace->count;
  bool is_trusted = true;
  while (count < limit) {
    struct frame at = *(const struct frame *)frame;
    // glibc 2.43 calls main with argv in rbp, and that looks like a frame.
    if (at.return_address < PAGE_BYTES || (at.return_address > frame && at.return_address < end))
      break;
    trace->frames[count++] = at.return_address;
    hash = __builtin_rotateleft64(hash, 23) * 5 + at.return_address;
    bool is_inside = at.caller > frame && at.caller < end && end - at.caller >= sizeof at;
    is_trusted = is_trusted && trace_is_runtime(at.return_address);
    if (!is_inside && !is_trusted) break;
    frame = at.caller;
  }
  trace->count = count;
  return hash;
}

void trace_follow(struct trace *trace, uintptr_t frame, size_t limit) {
  follow(trace, frame, limit);
}

// The first call loads the unwinder, which allocates.
void trace_unwind(struct trace *trace) {
  bool was_unwinding = thread.is_unwinding;
  thread.is_unwinding = true;
  trace->count = REAL(backtrace)((void **)trace->frames, TRACE_MAX_FRAMES);
  thread.is_unwinding = was_unwinding;
}

void trace_drop_runtime(struct trace *trace, bool keeps_entry) {
  size_t skipped = 0;
  while (skipped < trace->count && trace_is_runtime(trace->frames[skipped] - 1)) skipped++;
  if (keeps_entry && skipped) skipped--;
  trace->count -= skipped;
  bytes_copy(trace->frames, trace->frames + skipped, trace->count * sizeof(uintptr_t));
}

static uint64_t unwind(struct trace *trace, size_t limit) {
  trace_unwind(trace);
  trace_drop_runtime(trace, true);
  trace->count = min_size(trace->count, limit);
  return bytes_hash(trace->frames, trace->count * sizeof(uintptr_t)) + trace->thread;
}

static struct kept *kept_at(trace_id id) {
  return (struct kept *)((char *)buckets + (size_t)id * CELL_BYTES);
}

static _Atomic trace_id *bucket_of(uint64_t hash) {
  return &buckets[(hash * 0x9e3779b97f4a7c15 >> 32) % BUCKETS];
}

// Two threads never add the same trace, because a trace names its thread.
static trace_id add(const struct trace *trace, uint64_t hash) {
  size_t frame_bytes = trace->count * sizeof(uintptr_t);
  size_t bytes = round_up(sizeof(struct kept) + frame_bytes, CELL_BYTES);
  if (!buckets) buckets = (_Atomic trace_id *)memory_map(STORE_BYTES);
  if (!buckets || used_bytes + bytes > STORE_BYTES) return 0;
  trace_id id = used_bytes / CELL_BYTES;
  used_bytes += bytes;
  *kept_at(id) = (struct kept){hash, *bucket_of(hash), trace->thread, trace->count};
  bytes_copy(kept_at(id)->frames, trace->frames, frame_bytes);
  *bucket_of(hash) = id;
  return id;
}

__attribute__((noinline)) trace_id trace_keep(void) {
  struct trace trace;
  trace.thread = thread.number;
  trace.count = 0;
  size_t limit = min_size(options.malloc_context_size, TRACE_MAX_FRAMES);
  bool is_fast = options.fast_unwind_on_malloc || thread.is_unwinding;
  uint64_t hash = is_fast ? follow(&trace, (uintptr_t)__builtin_frame_address(0), limit)
                          : unwind(&trace, limit);
  for (trace_id id = buckets ? *bucket_of(hash) : 0; id; id = kept_at(id)->next)
    if (kept_at(id)->hash == hash) return id;
  bool is_held = lock_enter();
  trace_id id = add(&trace, hash);
  lock_leave(is_held);
  return id;
}

bool trace_get(trace_id id, struct trace *trace) {
  if (!id || !buckets || (size_t)id * CELL_BYTES >= used_bytes) return false;
  const struct kept *kept = kept_at(id);
  trace->thread = kept->thread;
  trace->count = min_size(kept->count, TRACE_MAX_FRAMES);
  bytes_copy(trace->frames, kept->frames, trace->count * sizeof(uintptr_t));
  trace_drop_runtime(trace, true);
  return true;
}
