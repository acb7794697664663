#include "tools/options.h"

#include <stdlib.h>

#include "common/engine_environment.h"

// The options that take a value in some release of the engine, from 4.04c to 5.02c.
static const char *const VALUE_LETTERS[] = {
    [TOOL_SHOWMAP] = "fHiImot", [TOOL_TMIN] = "BfiKlmot", [TOOL_CMIN] = "fimoTt"};

static enum tool identify(const char *name) {
  if (equals(name, "afl-showmap")) return TOOL_SHOWMAP;
  if (equals(name, "afl-tmin")) return TOOL_TMIN;
  return after_prefix(name, "afl-cmin") ? TOOL_CMIN : TOOL_OTHER;
}

static void note_value(struct tool_options *options, char letter, const char *value) {
  if (letter == 'i' || letter == 'I') options->has_inputs = true;
  if (letter == 'o') options->output = value, options->output_word = options->arguments.count - 1;
  if (letter == 'f' || letter == 'H') options->input_file = value;
}

// Returns how many words, from the P at `letter` on, ask for profile mode; 0 if they do not.
static int profile_words(const char *letter, const char *next) {
  if (*letter != 'P') return 0;
  if (letter[1]) return equals(letter + 1, "profile");
  if (!next || *next == '-') return 1;
  return equals(next, "profile") ? 2 : 0;
}

// Parses one word of grouped options with its value, and returns the word after them.
static char *const *parse_group(struct tool_options *options, char *const *word) {
  struct string_list *arguments = &options->arguments;
  string_list_add(arguments, *word);
  for (const char *letter = *word + 1; *letter; letter++) {
    int words = profile_words(letter, word[1]);
    if (words) {
      options->wants_profile = true;
      arguments->items[arguments->count - 1][letter - *word] = '\0';
      if (letter == *word + 1) {
        free(arguments->items[--arguments->count]);
        arguments->items[arguments->count] = NULL;
      }
      return word + words;
    }
    if (strchr(VALUE_LETTERS[options->tool], *letter)) {
      if (!letter[1] && word[1]) string_list_add(arguments, *++word);
      note_value(options, *letter, letter[1] ? letter + 1 : *word);
      break;
    }
    options->wants_help |= *letter == 'h';
    // Only afl-cmin has another use for -A.
    if (strchr("OQUWXY", *letter) || (*letter == 'A' && options->tool != TOOL_CMIN))
      options->incompatible_mode = *letter;
  }
  return word + 1;
}

struct tool_options tool_options_parse(const char *name, char *const *argv) {
  struct tool_options options = {.tool = identify(name)};
  string_list_add(&options.arguments, argv[0]);
  char *const *word = argv + 1;
  while (options.tool != TOOL_OTHER && *word && **word == '-' && !equals(*word, "--")) {
    if (!after_prefix(*word, "--")) {
      word = parse_group(&options, word);
      continue;
    }
    // The long options of afl-cmin in 5.x.
    if (equals(*word, "--crash-dir") && word[1]) string_list_add(&options.arguments, *word++);
    string_list_add(&options.arguments, *word++);
  }
  string_list_add_all(&options.arguments, word);
  options.target = word + (*word && equals(*word, "--"));
  return options;
}

bool tool_options_name_the_input(const struct tool_options *options) {
  return *options->target && engine_has_placeholder(options->target + 1);
}
