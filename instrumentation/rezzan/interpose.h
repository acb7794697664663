// Standing in for a function of libc.
//
// The runtime is linked into the executable, after the program's own objects and archives. Its
// definitions are weak, so the program's own win, and exported, so every library binds to them.
// Define only names that libc itself offers to the linker, or link tests would find new functions.
#pragma once

#define EXPORT __attribute__((visibility("default")))

// INTERPOSE size_t strlen(const char *text) { ... REAL(strlen)(text) ... }
#define INTERPOSE __attribute__((weak, visibility("default")))

// One for each use of REAL. The runtime's initializer fills them all, so that forked runs neither
// search for a symbol nor write to this table.
struct real_function {
  void *address;
  const char *name;
};

// Fills in and returns `address`; ends the process with a message if no library has the function.
void *real_resolve(struct real_function *function);

// The next definition of a declared function after the executable's. Usable at any time.
#define REAL(function)                                                                          \
  ({                                                                                            \
    static struct real_function real_ __attribute__((section("rezzan_real"))) = {0, #function}; \
    (__typeof__(&(function)))(__builtin_expect(!!real_.address, 1) ? real_.address              \
                                                                   : real_resolve(&real_));     \
  })
