// ASan's flags, which mean ReZZan here.
#pragma once

#include <stdint.h>

#include "common/string_list.h"

struct sanitizer_flags {
  uint32_t pass_flags;              // Of enum rezzan_flag.
  bool names_address;               // The build was set up for ASan.
  bool finds_leaks;                 // -fsanitize=leak
  struct string_list others;        // The other sanitizers that are asked for and not taken back.
  struct string_list ignore_lists;  // Their paths.
};

// Reads one argument. Returns it as the compiler is to get it, which the caller frees, or NULL if
// nothing is left of it: the compiler would link ASan's runtime, or warn of an unused flag.
char *sanitizer_flags_take(struct sanitizer_flags *flags, const char *argument);

// Reads the value of an -mllvm, and returns whether it was meant for ASan's pass.
bool sanitizer_flags_take_llvm(struct sanitizer_flags *flags, const char *value);
