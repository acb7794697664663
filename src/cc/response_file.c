#include "cc/response_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cc/text_file.h"

// The files being expanded, innermost first.
struct open_file {
  struct stat status;
  const struct open_file *outer;
};

static bool includes_itself(const struct open_file *file) {
  for (const struct open_file *outer = file->outer; outer; outer = outer->outer)
    if (outer->status.st_dev == file->status.st_dev && outer->status.st_ino == file->status.st_ino)
      return true;
  return false;
}

// Unquotes in place. Quotes group, and a backslash escapes any character, inside quotes too.
static void split_words(struct string_list *words, char *text) {
  while (*text) {
    char *word = text, *end = text, quote = '\0';
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
      if (*text == '\\' && text[1])
        *end++ = *++text;
      else if (*text == quote)
        quote = '\0';
      else if (!quote && (*text == '"' || *text == '\''))
        quote = *text;
      else
        *end++ = *text;
    }
    if (*text) text++;
    *end = '\0';
    if (*word) string_list_add(words, word);
  }
}

static bool read_words(struct string_list *words, const char *path) {
  char *text = text_file_read(path);
  if (!text) return false;
  split_words(words, text);
  free(text);
  return true;
}

static bool expand(struct string_list *expanded, char *const *arguments,
                   const struct open_file *outer) {
  bool can_repeat = true;
  for (; arguments && *arguments; arguments++) {
    const char *path = after_prefix(*arguments, "@");
    struct open_file file = {.outer = outer};
    struct string_list words = {0};
    if (path && stat(path, &file.status) == 0 && !S_ISDIR(file.status.st_mode) &&
        !includes_itself(&file) && read_words(&words, path))
      can_repeat &= expand(expanded, words.items, &file) && S_ISREG(file.status.st_mode);
    else
      string_list_add(expanded, *arguments);
    string_list_free(&words);
  }
  return can_repeat;
}

bool response_files_expand(struct string_list *expanded, char *const *arguments) {
  return expand(expanded, arguments, NULL);
}
