#include "rezzan/object.h"

#include <sys/mman.h>

#include "rezzan/modules.h"
#include "rezzan/thread.h"
#include "rezzan/token.h"

#define MAX_VARIABLE_BYTES (16UL << 20)

static bool is_stack_token(uintptr_t word) {
  return memory_is_readable(word) && is_token(word) && is_stack_kind(token_kind(word));
}

// The first token of kind `a` or `b` from `word` on, in steps of `step`; or 0.
static uintptr_t search(uintptr_t word, ptrdiff_t step, enum rezzan_kind a, enum rezzan_kind b) {
  uintptr_t known_page = 0;
  for (size_t far = 0; far < MAX_VARIABLE_BYTES; far += REZZAN_WORD, word += step) {
    if (round_down(word, PAGE_BYTES) != known_page && !memory_is_readable(word)) return 0;
    known_page = round_down(word, PAGE_BYTES);
    if (known_page && (is_token_of(word, a) || is_token_of(word, b))) return word;
  }
  return 0;
}

static uintptr_t end_of_run(uintptr_t token) {
  enum rezzan_kind kind = token_kind(token);
  while (memory_is_readable(token) && is_token_of(token, kind)) token += REZZAN_WORD;
  return token;
}

// The pointer after a right redzone is believed if it leads to a constant that reads as expected.
static const char *description_after(uintptr_t right) {
  uintptr_t trailer = end_of_run(right);
  struct segment segment;
  if (!memory_is_readable(trailer) || !modules_find_segment(*word_at(trailer), &segment))
    return NULL;
  const char *text = (const char *)*word_at(trailer);
  bool is_constant = (segment.protection & (PROT_READ | PROT_WRITE)) == PROT_READ;
  return is_constant && (text[0] == '\'' || string_after(text, "of ")) ? text : NULL;
}

// A variable lies between a run of left tokens and a run of right ones.
static bool find_variable(uintptr_t address, bool is_hit, struct object *object) {
  uintptr_t word = round_down(address, REZZAN_WORD);
  uintptr_t left = search(word, -REZZAN_WORD, REZZAN_STACK_LEFT, REZZAN_ALLOCA_LEFT);
  if (!left) return false;
  bool is_dynamic = token_kind(left) == REZZAN_ALLOCA_LEFT;
  uintptr_t begin = end_of_run(left), end = address;
  uintptr_t right = search(begin, REZZAN_WORD, REZZAN_STACK_RIGHT, REZZAN_ALLOCA_RIGHT);
  if (right) end = token_boundary(right) ? right - REZZAN_WORD + token_boundary(right) : right;
  if (!is_hit && (!right || address >= end_of_run(right))) return false;
  // With the tokens overwritten, the first forbidden byte is the end.
  if (is_hit && !is_stack_token(word) && address >= begin) end = min_size(end, address);
  *object =
      (struct object){.place = OBJECT_STACK, .begin = begin, .bytes = max_size(end, begin) - begin};
  if (right && !is_dynamic) object->name = description_after(right);
  if (is_dynamic)
    object->error = "dynamic-stack-buffer-overflow";
  else if (is_token_of(word, REZZAN_STACK_SCOPE) ||
           (address == begin && is_hit && is_stack_token(right - REZZAN_WORD)))
    object->error = "stack-use-after-scope";
  else
    object->error = address < begin ? "stack-buffer-underflow" : "stack-buffer-overflow";
  return true;
}

static bool find_global(uintptr_t address, struct object *object) {
  struct global global;
  if (!modules_find_global(address, &global)) return false;
  *object = (struct object){OBJECT_GLOBAL, "global-buffer-overflow", global.begin, global.bytes,
                            global.name,   global.location,          {0}};
  return true;
}

static bool find_block(uintptr_t address, struct object *object) {
  struct heap_block block;
  if (!heap_block_near(address, &block)) return false;
  bool is_inside = address - block.begin < max_size(block.bytes, 1);
  const char *error = block.is_freed && is_inside ? "heap-use-after-free" : "heap-buffer-overflow";
  *object = (struct object){OBJECT_HEAP, error, block.begin, block.bytes, NULL, NULL, block};
  return true;
}

struct object object_hit_at(uintptr_t address) {
  struct object object = {.error = "unknown-crash"};
  uintptr_t word = round_down(address, REZZAN_WORD);
  // A coroutine's stack may itself be a block or a global.
  bool is_on_stack =
      is_stack_token(word) || is_stack_token(word + REZZAN_WORD) || thread_stack_of(address).end;
  if (is_on_stack && find_variable(address, true, &object)) return object;
  if (find_global(address, &object) || find_block(address, &object)) return object;
  // Such as the stack of another thread. Or a library's global, once its destructors have run.
  if (memory_is_readable(word) &&
      (is_token_of(word, REZZAN_GLOBAL) || is_token_of(word + REZZAN_WORD, REZZAN_GLOBAL)))
    object.error = "global-buffer-overflow";
  else
    find_variable(address, true, &object);
  return object;
}

struct object object_around(uintptr_t address) {
  struct object object = {.error = "unknown-crash"};
  if (thread_stack_of(address).end)
    find_variable(address, false, &object);
  else if (!find_global(address, &object))
    find_block(address, &object);
  return object;
}
