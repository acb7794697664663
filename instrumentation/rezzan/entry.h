// The C functions that instrumented code and instrumented libraries call.
#pragma once

#include <stddef.h>
#include <unwind.h>

#include "rezzan/interpose.h"
#include "rezzan_abi.h"

// The compiler's memory intrinsics, checked. The overlap of a block with itself is allowed.
EXPORT void *__rezzan_memcpy(void *to, const void *from, size_t bytes);
EXPORT void *__rezzan_memmove(void *to, const void *from, size_t bytes);
EXPORT void *__rezzan_memset(void *to, int value, size_t bytes);

// For functions without checks, which may use memory that the program has poisoned: a memmove that
// sees the bytes under the poison, and a way to take the poison off.
EXPORT void __rezzan_unchecked_copy(void *to, const void *from, size_t bytes);
EXPORT void __rezzan_reveal(const void *address, size_t bytes);

// Before a deferred fork server starts, and before a harness's loop takes an input.
EXPORT void __rezzan_before_fork_server(void);
EXPORT void __rezzan_between_inputs(void);

// Before a loop: whether the range is known to hold nothing forbidden.
EXPORT int __rezzan_is_valid(const void *address, size_t bytes);

// Writes a long run of tokens in a frame. The first gets the boundary.
EXPORT void __rezzan_fill_frame(void *address, size_t bytes, enum rezzan_kind kind,
                                unsigned boundary);

// Takes the tokens off a large variable, if its scope had ended.
EXPORT void __rezzan_clear_scope(void *variable, size_t bytes);

// Use after return. If the flag is set, a function asks for a frame in place of its `home` on the
// stack. If it gets another, it gives that up before it returns.
EXPORT extern bool __rezzan_moves_frames;
EXPORT void *__rezzan_enter_frame(void *home, size_t bytes);
EXPORT void __rezzan_leave_frame(void *frame, size_t bytes);

// Puts redzones around the result of alloca().
EXPORT void __rezzan_guard_alloca(void *object, size_t bytes);

// Erases the stack tokens from `low` up to `high`.
EXPORT void __rezzan_erase_stack(void *low, void *high);

// Before a jump that sets the stack pointer to `target`.
EXPORT void __rezzan_before_jump(void *target);

// After vfork, whose child leaves its frames below the caller's.
EXPORT void __rezzan_after_vfork(int pid);

// Calls the function's own personality routine, if any, and erases the frame when unwinding leaves.
EXPORT _Unwind_Reason_Code __rezzan_personality(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class exception_class,
                                                struct _Unwind_Exception *exception,
                                                struct _Unwind_Context *context,
                                                _Unwind_Personality_Fn own);

// A copy with redzones of a libFuzzer-style harness's input.
EXPORT void *__rezzan_copy_input(const void *data, size_t bytes);
EXPORT void __rezzan_free_input(void *copy, void *frame_end);

// An executable or shared library.
struct rezzan_module {
  const struct rezzan_global *globals, *globals_end;
  const struct rezzan_unit *units, *units_end;
  struct rezzan_module *next;
};

EXPORT void __rezzan_add_module(struct rezzan_module *module);
EXPORT void __rezzan_remove_module(struct rezzan_module *module);
