#include "rezzan/frame.h"

#include <sys/mman.h>

#include "rezzan/entry.h"
#include "rezzan/fake_stack.h"
#include "rezzan/modules.h"
#include "rezzan/words.h"

#define MAX_SEARCH_BYTES (64UL << 20)

void __rezzan_fill_frame(void *address, size_t bytes, enum rezzan_kind kind, unsigned boundary) {
  uintptr_t begin = (uintptr_t)address;
  words_fill_tokens(begin, begin + bytes, kind);
  // In memory, so that no register has the token.
  *(volatile uint8_t *)begin |= boundary;
  words_wipe_registers();
}

void __rezzan_clear_scope(void *variable, size_t bytes) {
  uintptr_t begin = (uintptr_t)variable, end = begin + bytes;
  // Unchecked code may have overwritten one end.
  if (is_marked(begin) || is_marked(end - REZZAN_WORD)) words_clear(begin, end);
}

static bool is_readable_token_of(uintptr_t word, enum rezzan_kind kind) {
  return memory_is_readable(word) && is_token_of(word, kind);
}

// The first token of kind `a` or `b` from `word` on, in steps of `step`; or 0.
static uintptr_t search(uintptr_t word, ptrdiff_t step, enum rezzan_kind a, enum rezzan_kind b) {
  uintptr_t known_page = 0;
  for (size_t far = 0; far < MAX_SEARCH_BYTES; far += REZZAN_WORD, word += step) {
    if (round_down(word, PAGE_BYTES) != known_page && !memory_is_readable(word)) return 0;
    known_page = round_down(word, PAGE_BYTES);
    if (known_page && (is_token_of(word, a) || is_token_of(word, b))) return word;
  }
  return 0;
}

// The first word, in steps of `step`, that is not a token of the same kind.
static uintptr_t skip_run(uintptr_t token, ptrdiff_t step) {
  enum rezzan_kind kind = token_kind(token);
  while (is_readable_token_of(token, kind)) token += step;
  return token;
}

static bool find_alloca(uintptr_t address, uintptr_t left, bool is_hit, struct object *object) {
  uintptr_t begin = skip_run(left, REZZAN_WORD), end = address;
  uintptr_t right = search(begin, REZZAN_WORD, REZZAN_STACK_LEFT, REZZAN_ALLOCA_RIGHT);
  if (right && token_kind(right) != REZZAN_ALLOCA_RIGHT) right = 0;
  if (right) end = token_boundary(right) ? right - REZZAN_WORD + token_boundary(right) : right;
  if (!is_hit && (!right || address >= skip_run(right, REZZAN_WORD))) return false;
  // With the tokens overwritten, the first forbidden byte is the end.
  if (is_hit && address >= begin) end = min_size(end, address);
  *object = (struct object){.place = OBJECT_STACK,
                            .error = "dynamic-stack-buffer-overflow",
                            .begin = begin,
                            .bytes = max_size(end, begin) - begin};
  return true;
}

// The frame's first word is believed if it leads to a constant that starts as expected.
static const struct rezzan_frame *record_of(uintptr_t frame) {
  struct segment segment;
  if (!memory_is_readable(frame)) return NULL;
  uintptr_t pointer = *word_at(frame);
  if (pointer % REZZAN_WORD || !modules_find_segment(pointer, &segment)) return NULL;
  const struct rezzan_frame *record = (const struct rezzan_frame *)pointer;
  return segment.protection & PROT_READ && record->magic == REZZAN_FRAME_MAGIC ? record : NULL;
}

// An access runs off the end of a variable more often than off its start.
static size_t nearest_variable(const struct rezzan_frame *record, uint64_t offset) {
  size_t i = 0;
  for (; i + 1 < record->count; i++) {
    uint64_t end = record->variables[i].offset + record->variables[i].bytes;
    uint64_t next = record->variables[i + 1].offset;
    if (offset < next - (next - end) / 3) break;
  }
  return i;
}

static const char *description_of(const struct rezzan_frame *record, size_t index) {
  const char *text = (const char *)&record->variables[record->count];
  while (index--) text += string_length(text) + 1;
  return text;
}

static bool find_in_frame(uintptr_t address, uintptr_t frame, struct object *object) {
  const struct rezzan_frame *record = record_of(frame);
  if (!record || address - frame >= record->bytes) return false;
  size_t index = nearest_variable(record, address - frame);
  *object = (struct object){.place = OBJECT_STACK,
                            .begin = frame + record->variables[index].offset,
                            .bytes = record->variables[index].bytes,
                            .name = description_of(record, index)};
  if (address < object->begin)
    object->error = "stack-buffer-underflow";
  else if (address < object->begin + object->bytes)
    object->error = "stack-use-after-scope";
  else
    object->error = "stack-buffer-overflow";
  return true;
}

// For a frame that has lost its start, as a coroutine's does when it switches away.
static bool find_by_kind(uintptr_t word, struct object *object) {
  if (is_readable_token_of(word, REZZAN_STACK_SCOPE))
    object->error = "stack-use-after-scope";
  else if (is_readable_token_of(word, REZZAN_STACK_RIGHT) ||
           is_readable_token_of(word + REZZAN_WORD, REZZAN_STACK_RIGHT))
    object->error = "stack-buffer-overflow";
  else
    return false;
  return true;
}

bool frame_find_variable(uintptr_t address, bool is_hit, struct object *object) {
  uintptr_t word = round_down(address, REZZAN_WORD), returned = fake_stack_returned_frame(address);
  if (returned) {
    find_in_frame(address, returned, object);
    object->error = "stack-use-after-return";
    return true;
  }
  uintptr_t left = search(word, -REZZAN_WORD, REZZAN_STACK_LEFT, REZZAN_ALLOCA_LEFT);
  if (left && token_kind(left) == REZZAN_STACK_LEFT &&
      find_in_frame(address, skip_run(left, -REZZAN_WORD), object))
    return true;
  if (is_hit && find_by_kind(word, object)) return true;
  return left && token_kind(left) == REZZAN_ALLOCA_LEFT &&
         find_alloca(address, left, is_hit, object);
}
