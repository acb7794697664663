#include "rezzan/options.h"

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/memory.h"

struct options options = {
#define OPTION(type, name, normal, fuzzing, help) .name = (normal),
#include "rezzan/options.inc"
#undef OPTION
};

static const struct options under_fuzzer = {
#define OPTION(type, name, normal, fuzzing, help) .name = (fuzzing),
#include "rezzan/options.inc"
#undef OPTION
};

static char **first_environment;

const char *options_variable(const char *name) {
  for (char **entry = first_environment; entry && *entry; entry++) {
    const char *rest = string_after(*entry, name);
    if (rest && *rest == '=') return rest + 1;
  }
  return NULL;
}

_Noreturn static void reject(const char *name, const char *problem, const char *value) {
  text_print(2, "ReZZan: error: REZZAN_OPTIONS: '%s' %s", name, problem);
  if (value) text_print(2, ", not '%s'", value);
  text_print(2, "\nhint: write NAME=VALUE:NAME=VALUE; REZZAN_OPTIONS=help=1 lists the names\n");
  for (;;) raw_syscall(SYS_exit_group, 1);
}

static bool parse_flag(const char *name, const char *value) {
  static const char *const words[] = {"0", "1", "false", "true", "no", "yes"};
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (string_equal(value, words[i])) return i % 2;
  reject(name, "takes 0 or 1", value);
}

static uint32_t parse_number(const char *name, const char *value) {
  const char *rest = value;
  uint64_t number = text_parse(&rest, 10);
  if (rest == value || *rest || number > INT32_MAX)
    reject(name, "takes a number from 0 to 2147483647", value);
  return number;
}

static const char *parse_text(const char *name, const char *value) {
  if (!*value) reject(name, "takes a path", value);
  return value;
}

static void set_option(const char *key, const char *value) {
#define OPTION(type, name, normal, fuzzing, help) \
  if (string_equal(key, #name)) return (void)(options.name = parse_##type(key, value));
#include "rezzan/options.inc"
#undef OPTION
  reject(key, "is not a known option", NULL);
}

static bool is_separator(char c) {
  return c == ':' || c == ',' || c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

// Cuts the setting that starts at `name` out of the text, applies it, and returns what follows.
static char *parse_setting(char *name) {
  char *value = name;
  while (*value && *value != '=' && !is_separator(*value)) value++;
  bool has_value = *value == '=';
  *value++ = '\0';
  if (!has_value) reject(name, "has no value", NULL);
  char quote = *value == '"' || *value == '\'' ? *value++ : '\0';
  char *end = value;
  while (*end && (quote ? *end != quote : !is_separator(*end))) end++;
  if (quote && !*end) reject(name, "has no closing quote", NULL);
  if (*end) *end++ = '\0';
  set_option(name, value);
  return end;
}

// Text options point into a copy, because programs overwrite their environment.
static void parse_all(const char *setting) {
  size_t bytes = string_length(setting) + 1;
  char *text = (char *)memory_map(bytes);
  if (!text) reject(setting, "does not fit in memory", NULL);
  bytes_copy(text, setting, bytes);
  while (*text) text = is_separator(*text) ? text + 1 : parse_setting(text);
}

static void print_help(void) {
  text_print(2, "REZZAN_OPTIONS:\n");
#define OPTION(type, name, normal, fuzzing, help)                                               \
  text_print(2, "  %s (default %s, under the fuzzer %s)\n      %s\n", #name, #normal, #fuzzing, \
             help);
#include "rezzan/options.inc"
#undef OPTION
}

void options_init(char **environment) {
  first_environment = environment;
  if (options_variable("__AFL_SHM_ID")) bytes_copy(&options, &under_fuzzer, sizeof options);
  const char *setting = options_variable("REZZAN_OPTIONS");
  if (setting && *setting) parse_all(setting);
  if (options.help) print_help();
}
