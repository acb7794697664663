// Matching names against lists and against the patterns of suppressions.
#pragma once

#include <stdbool.h>

// Each word of `list` ends in a space.
bool list_has(const char *list, const char *word);

// Where `part` first occurs in `text`, the position after it; or NULL.
const char *text_past(const char *text, const char *part);

// A pattern matches anywhere in the text. `*` stands for any run, `^` for the start and `$` for
// the end. No pattern matches a text that is NULL or empty.
bool pattern_matches(const char *pattern, const char *text);
