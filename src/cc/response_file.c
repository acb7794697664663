#include "cc/response_file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cc/text_file.h"
#include "common/alloc.h"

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

static void expand(struct string_list *expanded, char *const *arguments,
                   const struct open_file *outer) {
  for (; arguments && *arguments; arguments++) {
    const char *path = after_prefix(*arguments, "@");
    struct open_file file = {.outer = outer};
    struct string_list words = {0};
    if (path && stat(path, &file.status) == 0 && !S_ISDIR(file.status.st_mode) &&
        !includes_itself(&file) && read_words(&words, path))
      expand(expanded, words.items, &file);
    else
      string_list_add(expanded, *arguments);
    string_list_free(&words);
  }
}

void response_files_expand(struct string_list *expanded, char *const *arguments) {
  expand(expanded, arguments, NULL);
}

char *response_file_lend(char *const *words) {
  char *text = NULL;
  size_t bytes = 0;
  FILE *stream = open_memstream(&text, &bytes);
  if (!stream) fail("cannot write a response file: %m");
  for (; *words; words++) {
    fputc('"', stream);
    for (const char *at = *words; *at; at++) {
      if (*at == '"' || *at == '\\') fputc('\\', stream);
      fputc(*at, stream);
    }
    fputs("\"\n", stream);
  }
  if (fclose(stream) != 0) fail("cannot write a response file: %m");
  char *path = text_file_lend(text), *argument = checked_format("@%s", path);
  free(path);
  free(text);
  return argument;
}

static bool can_be_hidden(const char *word) {
  return word[0] && (word[0] != '-' || (word[1] && strchr("DILWXil", word[1])));
}

void response_files_fold(struct string_list *arguments, const struct string_list *words) {
  enum { MAX_OPEN_WORDS = 1000, MIN_RUN = 16 };
  struct string_list run = {0};
  for (size_t i = 0; i <= words->count; i++) {
    if (i < words->count && words->count > MAX_OPEN_WORDS && can_be_hidden(words->items[i])) {
      string_list_add(&run, words->items[i]);
      continue;
    }
    char *file = run.count >= MIN_RUN ? response_file_lend(run.items) : NULL;
    string_list_add_all(arguments, file ? (char *[]){file, NULL} : run.items);
    if (i < words->count) string_list_add(arguments, words->items[i]);
    string_list_free(&run);
    free(file);
  }
}
