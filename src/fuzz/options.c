#include "fuzz/options.h"

#include <stdlib.h>

#include "common/alloc.h"

// The options that take a value in some release of the engine, from 4.04c to 5.02c.
static const char VALUE_LETTERS[] = "abBceEfFgGiIKlLmMopPsStTVwx";

const char *options_incompatibility(char letter) {
  switch (letter) {
    case 'A': return "CoreSight mode traces the target from outside";
    case 'O': return "FRIDA mode brings its own fork server";
    case 'Q': return "QEMU mode runs the target in an emulator";
    case 'U': return "Unicorn mode runs the target in an emulator";
    case 'W': return "Wine mode runs the target in an emulator";
    case 'X':
    case 'Y': return "Nyx mode runs the target in a virtual machine with its own snapshots";
    case 'n': return "a target without instrumentation has no fork server to take over";
    case 'w': return "its extra fork servers cannot be rewound";
    default: return NULL;
  }
}

static bool is_number(const char *text) { return *text >= '0' && *text <= '9'; }

// The values that the engine's own -P takes since 4.08c.
static bool is_strategy(const char *text) {
  return after_prefix(text, "explor") || after_prefix(text, "exploit") || is_number(text);
}

// Whether the word at `next`, which follows a -P, begins something else than its value.
static bool ends_bare_profile(const struct options *options, char *const *next) {
  if (!*next || **next == '-') return true;
  if (equals(*next, "profile") || is_strategy(*next)) return false;
  // Without "--" the target follows the options directly, but never precedes the required ones.
  for (char *const *word = next; *word; word++)
    if (equals(*word, "--")) return false;
  return options->seeds && options->output;
}

// Whether the option `letter`, which ends its word, takes the word at `next` as its value.
static bool takes_next_word(const struct options *options, char letter, char *const *next) {
  if (letter == 'P') return !ends_bare_profile(options, next);
  // The value of -L is a number, and optional in 5.x.
  if (letter == 'L') return *next && is_number(*next + (**next == '-'));
  return *next != NULL;
}

static uint32_t parse_timeout(const char *text) {
  unsigned long milliseconds = strtoul(text, NULL, 10);
  return milliseconds > UINT32_MAX ? UINT32_MAX : (uint32_t)milliseconds;
}

static void note_value(struct options *options, char letter, const char *value) {
  switch (letter) {
    case 'i': options->seeds = value; break;
    case 'o': options->output = value; break;
    case 'M':
    case 'S': options->instance = value; break;
    case 'f': options->input_file = value; break;
    case 'e': options->extension = value; break;
    case 'c': options->cmplog = value; break;
    case 'G': options->longest_input = value; break;
    case 't': options->timeout_ms = parse_timeout(value); break;
    case 'P':
      options->unknown_profile = is_strategy(value) ? options->unknown_profile : value;
      break;
    default: break;
  }
}

// Notes the letters without a value at the start of a group, and returns what follows them.
static const char *note_flags(struct options *options, const char *letter) {
  for (; *letter && !strchr(VALUE_LETTERS, *letter); letter++) {
    if (*letter == 'h') options->wants_help = true;
    if (*letter == 'C') options->explores_crashes = true;
    if (*letter == 'N') options->keeps_input_file = true;
    if (options_incompatibility(*letter)) options->incompatible_mode = *letter;
  }
  return letter;
}

// Passes on the flags that precede our -P in a group such as -DP.
static void keep_flags(struct options *options, const char *word, const char *end) {
  char *flags = checked_format("%.*s", (int)(end - word), word);
  if (!equals(flags, "-")) string_list_add(&options->engine_arguments, flags);
  free(flags);
}

// Parses one word of grouped options with its value, and returns the word after them.
static char *const *parse_group(struct options *options, char *const *word) {
  char *const *next = word + 1;
  if (after_prefix(*word,
                   "--")) {  // Not a group: a long option, or an error for the engine to name.
    options->wants_help |= equals(*word, "--help");
    string_list_add(&options->engine_arguments, *word);
    return next;
  }
  const char *letter = note_flags(options, *word + 1);
  const char *value = NULL;
  if (*letter && letter[1])
    value = letter + 1;
  else if (*letter && takes_next_word(options, *letter, next))
    value = *next++;

  if (*letter == 'P' && (!value || equals(value, "profile"))) {
    options->wants_profile = true;
    keep_flags(options, *word, letter);
    return next;
  }
  if (options_incompatibility(*letter)) options->incompatible_mode = *letter;
  if (value) note_value(options, *letter, value);
  while (word < next) string_list_add(&options->engine_arguments, *word++);
  return next;
}

static bool is_option(const char *word) { return word[0] == '-' && word[1] && !equals(word, "--"); }

struct options options_parse(char *const *argv) {
  struct options options = {.wants_help = !argv[1]};
  string_list_add(&options.engine_arguments, argv[0]);
  char *const *word = argv + 1;
  while (*word && is_option(*word)) word = parse_group(&options, word);
  string_list_add_all(&options.engine_arguments, word);

  if (*word && equals(*word, "--")) word++;
  if (*word) word++;
  options.target_arguments = word;
  return options;
}
