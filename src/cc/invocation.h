// What a clang command line asks for, as far as the sanitizer depends on it.
#pragma once

#include <stdbool.h>

#include "common/string_list.h"

enum link_kind { LINK_NOTHING, LINK_RELOCATABLE, LINK_SHARED, LINK_PROGRAM };

// A string member is the argument that asks for the thing, or NULL if none does.
struct invocation {
  struct string_list arguments;  // With response files expanded, and without the command's name.
  bool drained_pipe;             // A response file could be read only once.
  bool has_inputs;               // False for queries such as --version.
  bool has_language;             // A -x is in force after the last argument.
  enum link_kind link;
  bool avoids_full_lto;           // With -fno-lto or -flto=thin.
  struct string_list sanitizers;  // The names given to -fsanitize= and not taken back.
  const char *static_link;
  const char *foreign_target;
  const char *without_plugins;  // Makes clang skip pass plugins, which it does silently.
  const char *without_value;    // An option at the very end, which would take one of ours.
};

// `arguments` ends with NULL.
struct invocation invocation_parse(char *const *arguments);
