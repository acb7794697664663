#include "cc/undefined_symbols.h"

#include <stdlib.h>

#include "cc/response_file.h"

// GNU ld also takes any unique abbreviation, but gold and lld do not.
static bool forbids(const char *word) {
  const char *name = after_prefix(word, "--") ?: after_prefix(word, "-") ?: "";
  return equals(name, "no-undefined") || equals(word, "-zdefs") ||
         equals(name, "no-allow-shlib-undefined") ||
         (after_prefix(name, "unresolved-symbols=") && !has_suffix(name, "=ignore-all"));
}

// The same, for an option whose value is the next word.
static bool forbid_together(const char *option, const char *value) {
  if (equals(option, "-z")) return equals(value, "defs");
  return (equals(option, "--unresolved-symbols") || equals(option, "-unresolved-symbols")) &&
         !equals(value, "ignore-all");
}

// Adds the words that the linker gets from the argument at `*index`, and moves past it.
static void take_linker_words(const struct string_list *arguments, size_t *index,
                              struct string_list *words) {
  const char *argument = arguments->items[*index], *next = arguments->items[*index + 1], *rest;
  struct string_list given = {0};
  if ((rest = after_prefix(argument, "-Wl,"))) {
    string_list_add_split(&given, rest, ",");
  } else if ((rest = after_prefix(argument, "--for-linker="))) {
    string_list_add(&given, rest);
  } else if (equals(argument, "--no-undefined")) {
    string_list_add(&given, argument);
  } else if (next && (equals(argument, "-Xlinker") || equals(argument, "--for-linker") ||
                      equals(argument, "-z"))) {
    if (equals(argument, "-z")) string_list_add(&given, argument);
    string_list_add(&given, next);
    ++*index;
  }
  *index += given.count > 0;
  response_files_expand(words, given.items);
  string_list_free(&given);
}

// Returns whether any of `words` was left out of `kept`.
static bool pass_harmless(const struct string_list *words, struct string_list *kept) {
  for (size_t i = 0; i < words->count; i++) {
    if (i + 1 < words->count && forbid_together(words->items[i], words->items[i + 1])) {
      i++;
    } else if (!forbids(words->items[i])) {
      string_list_add(kept, "-Xlinker");
      string_list_add(kept, words->items[i]);
    }
  }
  return kept->count < 2 * words->count;
}

// An option and its value may be in separate arguments, so each run of them is read as a whole.
void undefined_symbols_allow(struct string_list *arguments) {
  struct string_list result = {0};
  for (size_t start = 0, end; start < arguments->count; start = end) {
    struct string_list words = {0}, kept = {0};
    size_t before;
    end = start;
    do {
      before = end;
      take_linker_words(arguments, &end, &words);
    } while (end > before && end < arguments->count);
    end += end == start;
    if (pass_harmless(&words, &kept))
      string_list_add_all(&result, kept.items);
    else
      for (size_t i = start; i < end; i++) string_list_add(&result, arguments->items[i]);
    string_list_free(&words);
    string_list_free(&kept);
  }
  string_list_free(arguments);
  *arguments = result;
}
