// A growing list of strings that can serve as an argument vector, and tests on strings.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

// Starts as {0}. The list owns copies of its strings; once it has any, items[count] is NULL.
struct string_list {
  char **items;
  size_t count;
  size_t capacity;
};

void string_list_add(struct string_list *list, const char *text);
// `texts` ends with NULL, or is NULL.
void string_list_add_all(struct string_list *list, char *const *texts);
// Adds the non-empty parts of `text` that lie between any of the `separators`.
void string_list_add_split(struct string_list *list, const char *text, const char *separators);
bool string_list_contains(const struct string_list *list, const char *text);
void string_list_free(struct string_list *list);

static inline bool equals(const char *left, const char *right) { return strcmp(left, right) == 0; }

// Returns what follows `prefix` in `text`, or NULL if `text` does not start with it.
static inline const char *after_prefix(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline bool has_suffix(const char *text, const char *suffix) {
  size_t length = strlen(text), suffix_length = strlen(suffix);
  return length >= suffix_length && equals(text + length - suffix_length, suffix);
}
