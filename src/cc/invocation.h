// What a clang command line asks for, as far as the sanitizer depends on it.
#pragma once

#include <stdbool.h>

#include "cc/sanitizer_flags.h"
#include "common/string_list.h"

enum link_kind { LINK_NOTHING, LINK_RELOCATABLE, LINK_SHARED, LINK_PROGRAM };

// A string member is the argument that asks for the thing, or NULL if none does.
struct invocation {
  // With response files expanded, and without the command's name and ASan's flags.
  struct string_list arguments;
  bool has_inputs;    // False for queries such as --version.
  bool has_language;  // A -x is in force after the last argument.
  enum link_kind link;
  struct string_list link_words;  // The inputs, each -l, and what goes straight to the linker.
  struct string_list library_folders;
  bool avoids_full_lto;  // With -fno-lto or -flto=thin.
  bool has_static_cxx_library;
  struct sanitizer_flags sanitizers;
  const char *static_link;
  const char *foreign_target;
  const char *without_plugins;  // Makes clang skip pass plugins, which it does silently.
  const char *without_value;    // An option at the very end, which would take one of ours.
};

// `arguments` ends with NULL.
struct invocation invocation_parse(char *const *arguments);
