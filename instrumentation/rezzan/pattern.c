#include "rezzan/pattern.h"

#include "base/bytes.h"

bool list_has(const char *list, const char *word) {
  while (*list) {
    const char *rest = string_after(list, word);
    if (rest && *rest == ' ') return true;
    while (*list++ != ' ') continue;
  }
  return false;
}

const char *text_past(const char *text, const char *part) {
  for (; *text; text++)
    if (string_after(text, part)) return text + string_length(part);
  return NULL;
}

// Only the last star needs another try, so the time is at most the product of the lengths.
bool pattern_matches(const char *pattern, const char *text) {
  if (!text || !*text) return false;
  const char *after_star = *pattern == '^' ? NULL : pattern, *retry = text;
  pattern += *pattern == '^';
  while (*pattern && !(*pattern == '$' && !*text)) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = text;
    } else if (*pattern == *text && *pattern != '$') {
      pattern++;
      text++;
    } else if (after_star && *retry) {
      pattern = after_star;
      text = ++retry;
    } else {
      return false;
    }
  }
  return true;
}
