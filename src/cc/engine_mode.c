#include "cc/engine_mode.h"

#include <stdlib.h>
#include <strings.h>

static bool starts_with(const char *text, const char *prefix) {
  return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static enum engine_mode mode_called(const char *word) {
  if (starts_with(word, "lto")) return ENGINE_LTO;
  return starts_with(word, "gcc") || starts_with(word, "clang") ? ENGINE_WITHOUT_LLVM : ENGINE_LLVM;
}

static struct engine_choice choose_by_name(const char *name) {
  if (after_prefix(name, "afl-clang-fast")) return (struct engine_choice){ENGINE_LLVM, name};
  if (after_prefix(name, "afl-clang-lto") || after_prefix(name, "afl-lto"))
    return (struct engine_choice){ENGINE_LTO, name};
  if (after_prefix(name, "afl-gcc") || after_prefix(name, "afl-g++") ||
      after_prefix(name, "afl-clang"))
    return (struct engine_choice){ENGINE_WITHOUT_LLVM, name};
  const char *compiler = getenv("AFL_CC_COMPILER");
  return (struct engine_choice){compiler ? mode_called(compiler) : ENGINE_LLVM, "AFL_CC_COMPILER"};
}

// This variable mostly picks variants of a mode, but some of its words change the mode itself.
static void apply_variants(struct engine_choice *choice) {
  const char *variable = "AFL_LLVM_INSTRUMENT", *value = getenv(variable);
  struct string_list words = {0};
  string_list_add_split(&words, value ?: "", ":,;");
  for (size_t i = 0; i < words.count; i++) {
    enum engine_mode mode = mode_called(words.items[i]);
    if (mode != ENGINE_LLVM && choice->mode != ENGINE_WITHOUT_LLVM)
      *choice = (struct engine_choice){mode, variable};
  }
  string_list_free(&words);
}

struct engine_choice engine_choose(const char *name, const struct string_list *arguments) {
  if (getenv("AFL_NOOPT") || getenv("AFL_PASSTHROUGH"))
    return (struct engine_choice){ENGINE_PLAIN, "AFL_NOOPT"};
  struct engine_choice choice = choose_by_name(name);
  for (size_t i = 0; i < arguments->count; i++) {
    const char *argument = arguments->items[i], *word = after_prefix(argument, "--afl");
    if (!word) continue;
    word += strspn(word, "-_");
    if (equals(word, "noopt")) return (struct engine_choice){ENGINE_PLAIN, argument};
    choice = (struct engine_choice){mode_called(word), argument};
  }
  apply_variants(&choice);
  return choice;
}
