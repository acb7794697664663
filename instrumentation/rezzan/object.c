#include "rezzan/object.h"

#include "rezzan/fake_stack.h"
#include "rezzan/frame.h"
#include "rezzan/modules.h"
#include "rezzan/poison.h"
#include "rezzan/thread.h"
#include "rezzan/token.h"

static bool is_stack_token(uintptr_t word) {
  return memory_is_readable(word) && is_token(word) && is_stack_kind(token_kind(word));
}

static bool is_among_frames(uintptr_t address) {
  return thread_stack_of(address).end || fake_stack_has(address);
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

static struct object find_owner(uintptr_t address) {
  struct object object = {.error = "unknown-crash"};
  uintptr_t word = round_down(address, REZZAN_WORD);
  // A coroutine's stack may itself be a block or a global.
  bool is_on_stack =
      is_stack_token(word) || is_stack_token(word + REZZAN_WORD) || is_among_frames(address);
  if (is_on_stack && frame_find_variable(address, true, &object)) return object;
  if (find_global(address, &object) || find_block(address, &object)) return object;
  // Such as the stack of another thread. Or a library's global, once its destructors have run.
  if (memory_is_readable(word) &&
      (is_token_of(word, REZZAN_GLOBAL) || is_token_of(word + REZZAN_WORD, REZZAN_GLOBAL)))
    object.error = "global-buffer-overflow";
  else
    frame_find_variable(address, true, &object);
  return object;
}

// Poison lies inside an object, and gives way to what has become of that since.
struct object object_hit_at(uintptr_t address) {
  struct object object = find_owner(address);
  const char *error = poison_error_at(address);
  bool is_inside = object.place == OBJECT_UNKNOWN || address - object.begin < object.bytes;
  if (error && is_inside && !is_stack_token(round_down(address, REZZAN_WORD))) object.error = error;
  return object;
}

struct object object_around(uintptr_t address) {
  struct object object = {.error = "unknown-crash"};
  if (is_among_frames(address))
    frame_find_variable(address, false, &object);
  else if (!find_global(address, &object))
    find_block(address, &object);
  return object;
}
