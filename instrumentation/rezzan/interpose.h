// Standing in for a function of libc.
//
// The runtime is linked into the executable, after the program's own objects and archives. Its
// definitions are weak, so the program's own win, and exported, so every library binds to them.
// Define only names that libc itself offers to the linker, or link tests would find new functions.
#pragma once

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

// Declares what a program may define or link. Its address is NULL otherwise.
#define OPTIONAL __attribute__((weak, visibility("default")))

// INTERPOSE size_t strlen(const char *text) { ... REAL(strlen)(text) ... }
#define INTERPOSE __attribute__((weak, visibility("default")))

// Starts the definition of a function of ASan's interface, whose headers are not always installed.
#define INTERFACE(declaration) \
  INTERPOSE declaration;       \
  INTERPOSE declaration

// Whether the program's definition has won over ours, to which `own` is an alias. The compiler
// would take it for granted that two names differ.
static inline bool is_overridden(const void *function, const void *own) {
  __asm__("" : "+r"(own));
  return function != own;
}

// One for each use of REAL. The runtime's initializer fills them all, so that forked runs neither
// search for a symbol nor write to this table.
struct real_function {
  void *address;
  const char *name;
};

// Fills in and returns `address`; ends the process with a message if no library has the function.
void *real_resolve(struct real_function *function);

void real_resolve_all(void);

// A function of the library with this soname, which the program may have loaded privately; without
// one, of the first library that has it. NULL if there is none. Changes neither errno nor dlerror.
void *real_find_in(const char *library, const char *name);

// The same function's entry in the symbol table.
void *real_symbol_in(const char *library, const char *name);

#define REAL_SLOT(variable, function) \
  static struct real_function variable __attribute__((section("rezzan_real"))) = {0, #function}

// The next definition of a declared function after the executable's. Usable at any time.
#define REAL(function)                                                                      \
  ({                                                                                        \
    REAL_SLOT(real_, function);                                                             \
    (__typeof__(&(function)))(__builtin_expect(!!real_.address, 1) ? real_.address          \
                                                                   : real_resolve(&real_)); \
  })
