#include "rezzan/fake_stack.h"

#include <pthread.h>
#include <stdatomic.h>

#include "rezzan/entry.h"
#include "rezzan/options.h"
#include "rezzan/thread.h"
#include "rezzan/words.h"

// A short ring is enough: a slot that is used again is covered again, so a stale pointer goes
// unnoticed only while another function runs in it. And a rewind restores few pages.
enum { MIN_SLOT_LOG = 6, RINGS = 13, MAX_SLOTS = 64, RING_BYTES = 1 << 20 };
_Static_assert(1 << (MIN_SLOT_LOG + RINGS - 1) > REZZAN_MAX_MOVED_BYTES, "every frame has a ring");

// Never unmapped: the next thread takes it over.
struct fake_stack {
  struct fake_stack *next;
  _Atomic bool is_taken;
  uint8_t cursors[RINGS];
  uint8_t used[RINGS];  // No later slot was ever given out, and reading one would map its page.
  _Alignas(REZZAN_MAX_MOVED_ALIGNMENT) char rings[RINGS][RING_BYTES];
};

bool __rezzan_moves_frames;

static struct fake_stack *_Atomic stacks;
static pthread_key_t thread_end;
static __thread struct fake_stack *own __attribute__((tls_model("initial-exec")));
static __thread bool is_denied __attribute__((tls_model("initial-exec")));

static unsigned ring_for(size_t frame_bytes) {
  size_t last = (frame_bytes + REZZAN_WORD - 1) | ((1 << MIN_SLOT_LOG) - 1);
  return 64 - __builtin_clzl(last) - MIN_SLOT_LOG;
}

static size_t slot_bytes(unsigned ring) { return 1UL << (MIN_SLOT_LOG + ring); }
static size_t slot_count(unsigned ring) {
  return min_size(MAX_SLOTS, RING_BYTES / slot_bytes(ring));
}

static struct range slot_at(const struct fake_stack *stack, unsigned ring, size_t index) {
  uintptr_t begin = (uintptr_t)stack->rings[ring] + index * slot_bytes(ring);
  return (struct range){begin, begin + slot_bytes(ring)};
}

static volatile word_t *home_of(struct range slot) { return word_at(slot.end - REZZAN_WORD); }

// Empty if `address` is in none of the rings.
static struct range slot_around(const struct fake_stack *stack, uintptr_t address) {
  uintptr_t offset = address - (uintptr_t)stack->rings;
  if (offset >= sizeof stack->rings) return (struct range){0, 0};
  unsigned ring = offset / RING_BYTES;
  return slot_at(stack, ring, offset % RING_BYTES / slot_bytes(ring));
}

static void visit_live_slots(const struct fake_stack *stack, void (*visit)(struct range)) {
  for (unsigned ring = 0; ring < RINGS; ring++)
    for (size_t index = 0; index < stack->used[ring]; index++)
      if (*home_of(slot_at(stack, ring, index))) visit(slot_at(stack, ring, index));
}

static void cover(struct range slot, size_t frame_bytes) {
  words_fill_tokens(slot.begin + REZZAN_WORD, slot.begin + frame_bytes, REZZAN_STACK_SCOPE);
  words_wipe_registers();
  *home_of(slot) = 0;
}

static void cover_whole(struct range slot) { cover(slot, slot.end - slot.begin - REZZAN_WORD); }

static void give_up(void *argument) {
  struct fake_stack *stack = argument;
  is_denied = true;
  own = NULL;
  visit_live_slots(stack, cover_whole);
  stack->is_taken = false;
}

static struct fake_stack *find_or_map(void) {
  for (struct fake_stack *stack = stacks; stack; stack = stack->next)
    if (!atomic_exchange(&stack->is_taken, true)) return stack;
  struct fake_stack *stack = (struct fake_stack *)memory_map(sizeof *stack);
  if (!stack) return NULL;
  stack->is_taken = true;
  stack->next = stacks;
  while (!atomic_compare_exchange_weak(&stacks, &stack->next, stack)) continue;
  return stack;
}

static struct fake_stack *own_stack(void) {
  if (own || is_denied) return own;
  // Also for a signal handler that comes now.
  is_denied = true;
  atomic_signal_fence(memory_order_seq_cst);
  own = find_or_map();
  if (own) pthread_setspecific(thread_end, own);
  return own;
}

void fake_stack_init(void) {
  pthread_key_create(&thread_end, give_up);
  __rezzan_moves_frames = options.detect_stack_use_after_return;
  // Here, so that forked and rewound runs need not map it.
  if (__rezzan_moves_frames) own_stack();
}

// The old home is on this thread's stack, so it can be read.
static bool is_vacant(struct range slot, uintptr_t new_home) {
  uintptr_t home = *home_of(slot);
  return !home || (home <= new_home && *word_at(home) != slot.begin);
}

void *__rezzan_enter_frame(void *home, size_t bytes) {
  uintptr_t address = (uintptr_t)home;
  if (!range_has(thread.stack, address) || range_has(thread.coroutine, address) || !own_stack())
    return home;
  unsigned ring = ring_for(bytes);
  for (size_t tries = slot_count(ring); tries; tries--) {
    size_t index = own->cursors[ring]++ & (slot_count(ring) - 1);
    struct range slot = slot_at(own, ring, index);
    if (!is_vacant(slot, address)) continue;
    if (own->used[ring] <= index) own->used[ring] = index + 1;
    // In this order, a signal handler never sees the slot as both taken and abandoned.
    *(volatile word_t *)home = slot.begin;
    *home_of(slot) = address;
    atomic_signal_fence(memory_order_seq_cst);
    words_clear(slot.begin, slot.begin + bytes);
    return (void *)slot.begin;
  }
  return home;
}

void __rezzan_leave_frame(void *frame, size_t bytes) {
  uintptr_t begin = (uintptr_t)frame;
  cover((struct range){begin, begin + slot_bytes(ring_for(bytes))}, bytes);
}

static struct range any_slot_around(uintptr_t address) {
  struct range slot = {0, 0};
  for (const struct fake_stack *stack = stacks; stack && !slot.end; stack = stack->next)
    slot = slot_around(stack, address);
  return slot;
}

bool fake_stack_has(uintptr_t address) { return any_slot_around(address).end; }

uintptr_t fake_stack_returned_frame(uintptr_t address) {
  struct range slot = any_slot_around(address);
  return slot.end && !*home_of(slot) ? slot.begin : 0;
}

void fake_stack_visit(void (*visit)(struct range)) {
  for (const struct fake_stack *stack = stacks; stack; stack = stack->next)
    visit_live_slots(stack, visit);
}

// With these two, a conservative collector follows the pointers that it finds in homes.
INTERFACE(void *__asan_get_current_fake_stack(void)) {
  return __rezzan_moves_frames ? own_stack() : own;
}

INTERFACE(void *__asan_addr_is_in_fake_stack(void *stack, void *address, void **begin,
                                             void **end)) {
  struct range slot = stack ? slot_around(stack, (uintptr_t)address) : (struct range){0, 0};
  if (!slot.end || !*home_of(slot)) return NULL;
  if (begin) *begin = (void *)(slot.begin + REZZAN_WORD);
  if (end) *end = (void *)(slot.end - REZZAN_WORD);
  return (void *)*home_of(slot);
}
