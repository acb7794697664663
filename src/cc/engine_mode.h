// Which instrumentation the engine's afl-cc will choose for a command line.
#pragma once

#include "common/string_list.h"

enum engine_mode {
  ENGINE_LLVM,
  ENGINE_LTO,
  ENGINE_WITHOUT_LLVM,  // The GCC plugin, or rewriting of assembly.
  ENGINE_PLAIN,         // No instrumentation was asked for: AFL_NOOPT.
};

struct engine_choice {
  enum engine_mode mode;
  const char *cause;  // The name, argument or variable that decided.
};

// `name` is the command's own, such as afl-clang-lto.
struct engine_choice engine_choose(const char *name, const struct string_list *arguments);
