// Later sources win: the program's own defaults, ASAN_OPTIONS, LSAN_OPTIONS, REZZAN_OPTIONS.

#include "rezzan/options.h"

#include <limits.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/fatal.h"
#include "rezzan/file.h"
#include "rezzan/interpose.h"
#include "rezzan/options_foreign.h"
#include "rezzan/pattern.h"

enum { MAX_INCLUDE_DEPTH = 8 };

OPTIONAL const char *__asan_default_options(void);
OPTIONAL const char *__lsan_default_options(void);
// Our compilers define it for AFL_USE_LSAN and -fsanitize=leak.
OPTIONAL extern const char __rezzan_link_leaks;

struct options options = {
#define OPTION(type, name, normal, fuzzing, help) .name = (normal),
#include "rezzan/options.inc"
#undef OPTION
};

enum dialect { DIALECT_ASAN, DIALECT_LSAN, DIALECT_OWN };

struct parser {
  const char *source;  // The variable, function or file that is being read.
  enum dialect dialect;
  unsigned depth;
  bool has_chosen_abort, has_asan_exitcode;
  char ignored[512];  // Each name ends in a space.
};

struct setting {
  const struct parser *parser;
  const char *name, *value;
};

static char **first_environment;

const char *options_variable(const char *name) {
  for (char **entry = first_environment; entry && *entry; entry++) {
    const char *rest = string_after(*entry, name);
    if (rest && *rest == '=') return rest + 1;
  }
  return NULL;
}

_Noreturn static void reject(const struct setting *setting, const char *problem) {
  fatal(
      "%s: '%s' %s%s%s%s\nhint: write NAME=VALUE:NAME=VALUE; REZZAN_OPTIONS=help=1 lists the names",
      setting->parser->source, setting->name, problem, setting->value ? ", not '" : "",
      setting->value ?: "", setting->value ? "'" : "");
}

static bool parse_flag(const struct setting *setting) {
  if (list_has("0 no false ", setting->value)) return false;
  if (list_has("1 yes true ", setting->value)) return true;
  reject(setting, "takes 0 or 1");
}

static enum handling parse_handling(const struct setting *setting) {
  if (list_has("2 exclusive ", setting->value)) return HANDLING_EXCLUSIVE;
  if (list_has("0 no false 1 yes true ", setting->value)) return parse_flag(setting);
  reject(setting, "takes 0, 1 or 2");
}

// ASan takes a sign. A negative status is passed on as it is, and a negative size is "the default".
static uint32_t parse_signed(const struct setting *setting, uint32_t current) {
  bool is_negative = *setting->value == '-' && setting->parser->dialect != DIALECT_OWN;
  const char *digits = setting->value + (is_negative || *setting->value == '+'), *rest = digits;
  uint64_t number = text_parse(&rest, 10);
  if (setting->parser->dialect != DIALECT_OWN) number = min_size(number, INT32_MAX);
  if (rest == digits || *rest || number > INT32_MAX)
    reject(setting, "takes a number from 0 to 2147483647");
  if (!is_negative) return number;
  return string_equal(setting->name, "exitcode") ? -number : current;
}

// %b stands for the program's name, and %p for its pid.
static const char *expand_path(const char *path) {
  char expanded[PATH_MAX] = "";
  for (size_t used = 0; *path; path++) {
    size_t room = sizeof expanded - used;
    if (string_after(path, "%b") && path++)
      used += text_format(expanded + used, room, "%s", file_program_name());
    else if (string_after(path, "%p") && path++)
      used += text_format(expanded + used, room, "%ld", raw_syscall(SYS_getpid));
    else
      used += text_format(expanded + used, room, "%c", *path);
  }
  return file_keep_text(expanded) ?: "";
}

static void parse_text(struct parser *parser, char *text);

static void include(struct parser *parser, const char *path, bool is_needed) {
  char *text;
  long error = file_read_text(path, &text);
  if (error && is_needed)
    fatal("%s: cannot include '%s': %s", parser->source, path, file_problem(error));
  if (error) return;
  if (++parser->depth > MAX_INCLUDE_DEPTH) fatal("%s: files of options include each other", path);
  const char *source = parser->source;
  parser->source = path;
  parse_text(parser, text);
  parser->source = source;
  parser->depth--;
}

static bool set_listed(const struct setting *setting) {
#define PARSE_flag(field) parse_flag(setting)
#define PARSE_handling(field) parse_handling(setting)
#define PARSE_number(field) parse_signed(setting, field)
#define PARSE_text(field) setting->value
#define OPTION(type, field, normal, fuzzing, help) \
  if (string_equal(setting->name, #field)) return options.field = PARSE_##type(options.field), true;
#include "rezzan/options.inc"
#undef OPTION
  return false;
}

static void ignore(struct parser *parser, const char *name) {
  size_t used = string_length(parser->ignored);
  if (!list_has(parser->ignored, name) && used + string_length(name) + 2 <= sizeof parser->ignored)
    text_format(parser->ignored + used, sizeof parser->ignored - used, "%s ", name);
}

static void apply(struct parser *parser, const char *name, const char *value) {
  const struct setting setting = {parser, name, value};
  bool is_own = parser->dialect == DIALECT_OWN;
  parser->has_chosen_abort |= string_equal(name, "abort_on_error");
  parser->has_asan_exitcode |= !is_own && string_equal(name, "exitcode");
  if (list_has("include include_if_exists ", name))
    include(parser, expand_path(value), string_equal(name, "include"));
  else if (parser->dialect == DIALECT_LSAN && string_equal(name, "suppressions"))
    options.leak_suppressions = value;
  else if (!is_own && string_equal(name, "quarantine_size"))
    options.quarantine_size_mb = parse_signed(&setting, options.quarantine_size_mb << 20) >> 20;
  else if (set_listed(&setting) || options_is_harmless(name, value))
    return;
  else if (is_own)
    reject(&(struct setting){parser, name, NULL}, "is not a known option");
  else
    ignore(parser, name);
}

static bool is_separator(char c) {
  return c == ':' || c == ',' || c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

// Cuts the setting that starts at `name` out of the text, applies it, and returns what follows.
static char *parse_setting(struct parser *parser, char *name) {
  const struct setting unfinished = {parser, name, NULL};
  char *value = name;
  while (*value && *value != '=' && !is_separator(*value)) value++;
  bool has_value = *value == '=';
  *value++ = '\0';
  if (!has_value) reject(&unfinished, "has no value");
  char quote = *value == '"' || *value == '\'' ? *value++ : '\0';
  char *end = value;
  while (*end && (quote ? *end != quote : !is_separator(*end))) end++;
  if (quote && !*end) reject(&unfinished, "has no closing quote");
  if (*end) *end++ = '\0';
  apply(parser, name, value);
  return end;
}

static void parse_text(struct parser *parser, char *text) {
  while (*text) text = is_separator(*text) ? text + 1 : parse_setting(parser, text);
}

// Text options point into a copy, because programs overwrite their environment.
static void parse_source(struct parser *parser, const char *source, enum dialect dialect,
                         const char *text) {
  if (!text || !*text) return;
  parser->source = source;
  parser->dialect = dialect;
  char *copy = file_keep_text(text);
  if (!copy) fatal("%s does not fit in memory", source);
  parse_text(parser, copy);
}

static void parse_variable(struct parser *parser, const char *name, enum dialect dialect) {
  parse_source(parser, name, dialect, options_variable(name));
}

static void print_help(void) {
  text_print(2, "REZZAN_OPTIONS:\n");
#define OPTION(type, name, normal, fuzzing, help)                                               \
  text_print(2, "  %s (default %s, under the fuzzer %s)\n      %s\n", #name, #normal, #fuzzing, \
             help);
#include "rezzan/options.inc"
#undef OPTION
}

static void choose_defaults(void) {
  options.is_fuzzing = options_variable("__AFL_SHM_ID");
#define OPTION(type, name, normal, fuzzing, help) options.name = (fuzzing);
  if (options.is_fuzzing) {
#include "rezzan/options.inc"
  }
#undef OPTION
  options.detect_leaks = &__rezzan_link_leaks;
}

// The engine puts detect_leaks=0 among its defaults, whatever the build asked for.
static bool are_leaks_demanded(void) {
  const char *asked = options_variable("AFL_USE_LSAN");
  return (asked && *asked && !string_equal(asked, "0")) ||
         (options.is_fuzzing && &__rezzan_link_leaks);
}

void options_init(char **environment) {
  first_environment = environment;
  choose_defaults();
  struct parser parser = {0};
  if (__asan_default_options)
    parse_source(&parser, "__asan_default_options", DIALECT_ASAN, __asan_default_options());
  if (__lsan_default_options)
    parse_source(&parser, "__lsan_default_options", DIALECT_LSAN, __lsan_default_options());
  parse_variable(&parser, "ASAN_OPTIONS", DIALECT_ASAN);
  parse_variable(&parser, "LSAN_OPTIONS", DIALECT_LSAN);
  if (are_leaks_demanded()) options.detect_leaks = true;
  parse_variable(&parser, "REZZAN_OPTIONS", DIALECT_OWN);
  // Who gives ASan an exit status expects to see it, since ASan does not abort by default.
  if (parser.has_asan_exitcode && !parser.has_chosen_abort && !options.is_fuzzing)
    options.abort_on_error = false;
  if (*parser.ignored)
    text_print(2, "ReZZan: warning: these options have no effect: %.*s\n",
               (int)string_length(parser.ignored) - 1, parser.ignored);
  if (options.help) print_help();
}
