#include "rezzan/suppressions.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/bytes.h"
#include "base/text.h"
#include "rezzan/fatal.h"
#include "rezzan/file.h"
#include "rezzan/linked.h"
#include "rezzan/memory.h"
#include "rezzan/pattern.h"
#include "rezzan/printer.h"
#include "rezzan/symbol_table.h"

OPTIONAL const char *__asan_default_suppressions(void);
OPTIONAL const char *__lsan_default_suppressions(void);
OPTIONAL char *__cxa_demangle(const char *name, char *buffer, size_t *capacity, int *status);

enum kind { CALL_NAME, CALL_VIA_FUNCTION, CALL_VIA_LIBRARY, LEAK, OTHER };
enum { MAX_RULES = 1 << 16, LEAK_CONTEXT_FRAMES = 30, VERDICTS = 1 << 12 };

struct rule {
  enum kind kind;
  const char *pattern;
  size_t leaks, leaked_bytes;
};

// Asking the symbolizer is slow, and the same places come up again and again.
struct verdict {
  uintptr_t key;  // A pc, or the id of a trace.
  enum kind kind;
  struct rule *rule;
};

// Mapped for the first rule.
static struct {
  size_t count;
  bool has_kind[OTHER + 1];
  struct verdict verdicts[VERDICTS], leak_verdicts[VERDICTS];
  struct rule rules[MAX_RULES];
} * table;

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

static void add_rule(const char *source, size_t line_number, const char *line) {
  static const char types[][24] = {"interceptor_name:", "interceptor_via_fun:",
                                   "interceptor_via_lib:", "leak:", "odr_violation:"};
  enum kind kind = 0;
  while (kind <= OTHER && !string_after(line, types[kind])) kind++;
  if (kind > OTHER || !*string_after(line, types[kind]))
    fatal(
        "%s:%zu: '%.*s' is no suppression\n"
        "hint: write TYPE:PATTERN, with leak, interceptor_name, interceptor_via_fun or "
        "interceptor_via_lib",
        source, line_number, 200, line);
  if (!table) table = (void *)memory_map(sizeof *table);
  if (!table || table->count == MAX_RULES) fatal("%s: there are too many suppressions", source);
  table->rules[table->count++] = (struct rule){kind, string_after(line, types[kind]), 0, 0};
  table->has_kind[kind] = true;
}

static void parse(const char *source, char *text) {
  for (size_t number = 1; text && *text; number++) {
    while (is_blank(*text)) text++;
    char *line = text;
    while (*text && *text != '\n') text++;
    char *end = text;
    if (*text) text++;
    while (end > line && is_blank(end[-1])) end--;
    *end = '\0';
    if (*line && *line != '#') add_rule(source, number, line);
  }
}

// A relative path may also start at the program's folder.
static void parse_file(const char *path) {
  if (!path || !*path) return;
  char *text, beside[PATH_MAX];
  long error = file_read_text(path, &text);
  if (error == -ENOENT && *path != '/') {
    const char *program = (const char *)getauxval(AT_EXECFN);
    text_format(beside, sizeof beside, "%.*s%s", (int)(file_program_name() - program), program,
                path);
    error = file_read_text(beside, &text);
  }
  if (error) fatal("cannot read the suppressions in '%s': %s", path, file_problem(error));
  parse(path, text);
}

void suppressions_init(void) {
  parse_file(options.suppressions);
  if (__asan_default_suppressions)
    parse("__asan_default_suppressions", file_keep_text(__asan_default_suppressions() ?: ""));
  if (!options.detect_leaks) return;
  parse_file(options.leak_suppressions);
  if (__lsan_default_suppressions)
    parse("__lsan_default_suppressions", file_keep_text(__lsan_default_suppressions() ?: ""));
  // The engine turns traces off, and without them no rule could match.
  if (table && table->has_kind[LEAK])
    options.malloc_context_size = max_size(options.malloc_context_size, LEAK_CONTEXT_FRAMES);
}

static struct rule *rule_for(enum kind kind, const char *text) {
  for (size_t i = 0; table && i < table->count; i++)
    if (table->rules[i].kind == kind && pattern_matches(table->rules[i].pattern, text))
      return &table->rules[i];
  return NULL;
}

static struct rule *rule_for_module(enum kind kind, uintptr_t pc) {
  struct symbol symbol = symbolizer_locate(pc);
  return rule_for(kind, symbol.module);
}

static struct rule *rule_for_symbol(enum kind kind, uintptr_t pc) {
  struct symbol symbol = symbolizer_locate(pc);
  const char *name = symbol_table_function(&symbol);
  if (!name || !string_after(name, "_Z")) return rule_for(kind, name);
  char *demangled = LINKED(__cxa_demangle) ? LINKED(__cxa_demangle)(name, NULL, NULL, NULL) : NULL;
  struct rule *rule = rule_for(kind, demangled);
  free(demangled);
  return rule;
}

static struct rule *rule_for_source(enum kind kind, uintptr_t pc) {
  struct verdict *verdict = &table->verdicts[pc % VERDICTS];
  if (verdict->key == pc && verdict->kind == kind) return verdict->rule;
  struct symbol symbols[SYMBOLIZER_MAX_INLINED];
  struct rule *rule = NULL;
  for (size_t i = 0, count = symbolizer_ask(pc, symbols); i < count && !rule; i++) {
    rule = rule_for(kind, symbols[i].function);
    if (!rule && kind == LEAK) rule = rule_for(kind, symbols[i].file);
  }
  *verdict = (struct verdict){pc, kind, rule};
  return rule;
}

static struct rule *search(const struct trace *trace, enum kind kind,
                           struct rule *(*rule_at)(enum kind, uintptr_t)) {
  struct rule *rule = NULL;
  for (size_t i = 0; table && table->has_kind[kind] && i < trace->count && !rule; i++)
    rule = rule_at(kind, trace->frames[i] - 1);
  return rule;
}

// The slowest way comes last.
static struct rule *search_functions(const struct trace *trace, enum kind kind) {
  return search(trace, kind, rule_for_symbol) ?: search(trace, kind, rule_for_source);
}

// The name that the program used: memcpy for __memcpy_chk and __rezzan_memcpy, too.
static void name_function(uintptr_t pc, char *name, size_t capacity) {
  Dl_info info;
  const char *symbol = REAL(dladdr)((void *)pc, &info) && info.dli_sname ? info.dli_sname : "";
  symbol = string_after(symbol, "__interceptor_") ?: string_after(symbol, "__rezzan_") ?: symbol;
  symbol = string_after(symbol, "__isoc99_") ?: string_after(symbol, "__") ?: symbol;
  size_t length = text_format(name, capacity, "%s", symbol);
  if (length > 4 && string_equal(name + length - 4, "_chk")) name[length - 4] = '\0';
}

static bool is_turned_off(const char *name) {
#define OFF(option, names) (!options.option && list_has(names, name))
#define INTRINSICS "memcpy memmove memset bcopy bzero "
  return OFF(replace_intrin, INTRINSICS) || OFF(intercept_intrin, INTRINSICS) ||
         OFF(replace_str, "strcat strncat strcpy strncpy strdup strlen wcslen atoi atol atoll ") ||
         OFF(intercept_memcmp, "memcmp bcmp ") || OFF(intercept_memmem, "memmem ") ||
         OFF(intercept_send, "send sendto sendmsg sendmmsg ") ||
         OFF(intercept_stat, "stat lstat stat64 lstat64 xstat lxstat xstat64 lxstat64 ") ||
         OFF(intercept_strchr, "strchr strchrnul strrchr index rindex ") ||
         OFF(intercept_strcmp, "strcmp strncmp ") || OFF(intercept_strlen, "strlen strnlen ") ||
         OFF(intercept_strndup, "strndup ") || OFF(intercept_strpbrk, "strpbrk ") ||
         OFF(intercept_strspn, "strspn strcspn ") || OFF(intercept_strstr, "strstr strcasestr ") ||
         OFF(intercept_strtok, "strtok ");
}

bool suppressions_cover_call(const struct trace *trace) {
  if (!trace->count) return false;
  char name[64];
  name_function(trace->frames[0] - 1, name, sizeof name);
  return is_turned_off(name) || rule_for(CALL_NAME, name) ||
         search(trace, CALL_VIA_LIBRARY, rule_for_module) ||
         search_functions(trace, CALL_VIA_FUNCTION);
}

bool suppressions_cover_leak(trace_id allocated, size_t bytes) {
  struct trace trace;
  if (!table || !trace_get(allocated, &trace)) return false;
  struct verdict *verdict = &table->leak_verdicts[allocated % VERDICTS];
  if (verdict->key != allocated)
    *verdict = (struct verdict){
        allocated, LEAK, search(&trace, LEAK, rule_for_module) ?: search_functions(&trace, LEAK)};
  struct rule *rule = verdict->rule;
  if (!rule) return false;
  rule->leaks++;
  rule->leaked_bytes += bytes;
  return true;
}

void suppressions_print_used(void) {
  static const char line[] = "-----------------------------------------------------";
  size_t printed = 0;
  for (size_t i = 0; table && options.print_suppressions && i < table->count; i++) {
    struct rule *rule = &table->rules[i];
    if (!rule->leaks) continue;
    if (!printed++) printer_text("%s\nSuppressions used:\n  count      bytes template\n", line);
    printer_text("%7zu %10zu %s\n", rule->leaks, rule->leaked_bytes, rule->pattern);
    rule->leaks = rule->leaked_bytes = 0;
  }
  if (printed) printer_text("%s\n\n", line);
}
