#include "cc/version_script.h"

#include <stdlib.h>

#include "cc/text_file.h"
#include "common/alloc.h"

#define SPACE " \t\r\n"

struct token {
  char *start;
  size_t length;  // 0 at the end of the script.
};

static char *skip_space_and_comments(char *text) {
  for (;;) {
    text += strspn(text, SPACE);
    char *comment_end = after_prefix(text, "/*") ? strstr(text + 2, "*/") : NULL;
    if (comment_end)
      text = comment_end + 2;
    else if (*text == '#')
      text += strcspn(text, "\n");
    else
      return text;
  }
}

static struct token next_token(struct token previous) {
  char *start = skip_space_and_comments(previous.start + previous.length);
  return (struct token){start, strcspn(start, SPACE "{};:#/") ?: *start != '\0'};
}

static bool token_is(struct token token, const char *text) {
  return token.length == strlen(text) && after_prefix(token.start, text);
}

// The `*` of `local: *`, or NULL.
static char *find_catch_all(char *script) {
  bool is_local = false;
  for (struct token token = {script, 0}; (token = next_token(token)).length;) {
    if (token_is(next_token(token), ":") && (token_is(token, "local") || token_is(token, "global")))
      is_local = token_is(token, "local");
    if (is_local && token_is(token, "*")) return token.start;
  }
  return NULL;
}

// `brace` opens the script's only node, which has no name.
static char *add_globals(struct token brace, const char *exports) {
  char *list = text_file_read(exports);
  if (!list) fail("cannot read '%s': %m", exports);
  char *names = list + strspn(list, "{" SPACE);
  struct token label = next_token(brace);
  struct token before_rest = token_is(label, "global") ? next_token(label) : brace;
  char *amended = checked_format("{ global: %.*s%s", (int)strcspn(names, "}"), names,
                                 before_rest.start + before_rest.length);
  free(list);
  return amended;
}

// In a named node our symbols would get its version, and libc's references would pass them by. So
// there the catch-all goes instead, in favour of a pattern that matches nothing.
static char *amend(char *script, const char *exports) {
  char *catch_all = find_catch_all(script);
  if (!catch_all) return NULL;
  struct token first = next_token((struct token){script, 0});
  if (token_is(first, "{")) return add_globals(first, exports);
  return checked_format("%.*s__rezzan_nothing_%s", (int)(catch_all - script), script, catch_all);
}

// Replaces the path at `offset` in `*argument`, which ends at any of `ends`, if need be.
static void replace_script(char **argument, size_t offset, const char *ends, const char *exports) {
  const char *rest = *argument + offset + strcspn(*argument + offset, ends);
  char *path = checked_format("%.*s", (int)(rest - *argument - offset), *argument + offset);
  char *script = text_file_read(path);
  char *amended = script ? amend(script, exports) : NULL;
  if (amended) {
    char *copy = text_file_lend(amended);
    char *replacement = checked_format("%.*s%s%s", (int)offset, *argument, copy, rest);
    free(copy);
    free(*argument);
    *argument = replacement;
  }
  free(amended);
  free(script);
  free(path);
}

// Looks at the linker's arguments in `*argument`: from `offset` on, and parted by any of `ends`.
// `*expects_path` carries over from one argument to the next.
static void amend_in(char **argument, size_t offset, const char *ends, bool *expects_path,
                     const char *exports) {
  for (;; offset++) {
    const char *word = *argument + offset;
    const char *rest = after_prefix(word + strspn(word, "-"), "version-script");
    bool is_path = *expects_path;
    *expects_path = !is_path && rest && strchr(ends, *rest);
    if (is_path)
      replace_script(argument, offset, ends, exports);
    else if (rest && *rest == '=')
      replace_script(argument, rest + 1 - *argument, ends, exports);
    offset += strcspn(*argument + offset, ends);
    if (!(*argument)[offset]) return;
  }
}

void version_scripts_amend(struct string_list *arguments, const char *exports) {
  bool expects_path = false;
  for (size_t i = 0; i < arguments->count; i++) {
    if (equals(arguments->items[i], "-Xlinker") && i + 1 < arguments->count)
      amend_in(&arguments->items[++i], 0, "", &expects_path, exports);
    else if (after_prefix(arguments->items[i], "-Wl,"))
      amend_in(&arguments->items[i], strlen("-Wl,"), ",", &expects_path, exports);
  }
}
