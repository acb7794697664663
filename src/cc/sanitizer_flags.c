#include "cc/sanitizer_flags.h"

#include <stdlib.h>

#include "common/alloc.h"
#include "rezzan_abi.h"

#define MOVE_FLAGS (REZZAN_NEVER_MOVES_FRAMES | REZZAN_ALWAYS_MOVES_FRAMES)

static void set_flag(struct sanitizer_flags *flags, uint32_t flag, bool on) {
  flags->pass_flags = on ? flags->pass_flags | flag : flags->pass_flags & ~flag;
}

// Each of these reads one name of a list, and returns whether the compiler may see it.
typedef bool name_reader(struct sanitizer_flags *flags, const char *name);

// Without an option that we ignore, the two pointer checks do nothing under ASan either.
static bool is_for_compiler(const char *name) {
  return !equals(name, "address") && !equals(name, "leak") && !equals(name, "pointer-compare") &&
         !equals(name, "pointer-subtract");
}

static bool turn_on(struct sanitizer_flags *flags, const char *name) {
  if (equals(name, "address")) {
    flags->names_address = true;
    set_flag(flags, REZZAN_UNCHECKED, false);
  }
  flags->finds_leaks |= equals(name, "leak");
  if (is_for_compiler(name)) string_list_add(&flags->others, name);
  return is_for_compiler(name);
}

// AFL_USE_REZZAN outweighs a sweeping `all`, as AFL_USE_ASAN does.
static bool turn_off(struct sanitizer_flags *flags, const char *name) {
  bool is_all = equals(name, "all");
  if (equals(name, "address")) set_flag(flags, REZZAN_UNCHECKED, true);
  if (is_all || equals(name, "leak")) flags->finds_leaks = false;
  struct string_list kept = {0};
  for (size_t i = 0; i < flags->others.count && !is_all; i++)
    if (!equals(flags->others.items[i], name)) string_list_add(&kept, flags->others.items[i]);
  string_list_free(&flags->others);
  flags->others = kept;
  return is_for_compiler(name);
}

static bool set_recovery(struct sanitizer_flags *flags, const char *name, bool on) {
  if (equals(name, "address") || equals(name, "all")) set_flag(flags, REZZAN_RECOVERS, on);
  return is_for_compiler(name);
}

static bool recover(struct sanitizer_flags *flags, const char *name) {
  return set_recovery(flags, name, true);
}

static bool halt(struct sanitizer_flags *flags, const char *name) {
  return set_recovery(flags, name, false);
}

static char *take_list(struct sanitizer_flags *flags, const char *argument, name_reader *read) {
  const char *list = strchr(argument, '=') + 1;
  struct string_list names = {0};
  string_list_add_split(&names, list, ",");
  char *kept = NULL;
  for (size_t i = 0; i < names.count; i++) {
    if (!read(flags, names.items[i])) continue;
    char *longer = kept
                       ? checked_format("%s,%s", kept, names.items[i])
                       : checked_format("%.*s%s", (int)(list - argument), argument, names.items[i]);
    free(kept);
    kept = longer;
  }
  string_list_free(&names);
  return kept;
}

static void choose_frames(struct sanitizer_flags *flags, const char *mode) {
  set_flag(flags, MOVE_FLAGS, false);
  if (equals(mode, "never"))
    set_flag(flags, REZZAN_NEVER_MOVES_FRAMES, true);
  else if (equals(mode, "always"))
    set_flag(flags, REZZAN_ALWAYS_MOVES_FRAMES, true);
  else if (!equals(mode, "runtime"))
    fail("invalid value '%s' for -fsanitize-address-use-after-return: use never, runtime or always",
         mode);
}

// `name` follows -fsanitize-address- or -fno-sanitize-address-. Returns whether clang knows it.
static bool take_companion(struct sanitizer_flags *flags, const char *name, bool on) {
  const char *value;
  if (equals(name, "use-after-scope"))
    set_flag(flags, REZZAN_NO_SCOPES, !on);
  else if (on && (value = after_prefix(name, "use-after-return=")))
    choose_frames(flags, value);
  else if (on &&
           (after_prefix(name, "field-padding=") || equals(name, "poison-custom-array-cookie")))
    message_warning("ReZZan ignores -fsanitize-address-%s: ASan is needed for that check", name);
  else
    return equals(name, "globals-dead-stripping") || equals(name, "outline-instrumentation") ||
           equals(name, "use-odr-indicator") || equals(name, "poison-custom-array-cookie") ||
           after_prefix(name, "destructor=");
  return true;
}

// Other sanitizers read the same lists, so the compiler keeps these flags.
static void note_ignore_list(struct sanitizer_flags *flags, const char *argument) {
  static const char *const options[] = {
      "-fsanitize-ignorelist=", "-fsanitize-blacklist=", "-fsanitize-system-ignorelist=",
      "-fsanitize-system-blacklist=", NULL};
  for (const char *const *option = options; *option; option++)
    if (after_prefix(argument, *option))
      string_list_add(&flags->ignore_lists, after_prefix(argument, *option));
  if (equals(argument, "-fno-sanitize-ignorelist") || equals(argument, "-fno-sanitize-blacklist"))
    string_list_free(&flags->ignore_lists);
}

char *sanitizer_flags_take(struct sanitizer_flags *flags, const char *argument) {
  if (after_prefix(argument, "-fsanitize=")) return take_list(flags, argument, turn_on);
  if (after_prefix(argument, "-fno-sanitize=")) return take_list(flags, argument, turn_off);
  if (after_prefix(argument, "-fsanitize-recover=")) return take_list(flags, argument, recover);
  if (after_prefix(argument, "-fno-sanitize-recover=")) return take_list(flags, argument, halt);
  if (equals(argument, "-fsanitize-recover")) recover(flags, "all");
  if (equals(argument, "-fno-sanitize-recover")) halt(flags, "all");
  note_ignore_list(flags, argument);
  const char *on = after_prefix(argument, "-fsanitize-address-");
  const char *off = after_prefix(argument, "-fno-sanitize-address-");
  if ((on || off) && take_companion(flags, on ?: off, on)) return NULL;
  // These choose among ASan's runtimes.
  if (equals(argument, "-lasan") || equals(argument, "-static-libasan") ||
      equals(argument, "-shared-libasan"))
    return NULL;
  return checked_strdup(argument);
}

bool sanitizer_flags_take_llvm(struct sanitizer_flags *flags, const char *value) {
  const char *name = after_prefix(value, "-asan-") ?: after_prefix(value, "--asan-"), *rest;
  if (!name) return false;
  bool off = has_suffix(name, "=0") || has_suffix(name, "=false");
  if (after_prefix(name, "stack="))
    set_flag(flags, REZZAN_NO_STACK, off);
  else if (after_prefix(name, "globals="))
    set_flag(flags, REZZAN_NO_GLOBALS, off);
  else if (after_prefix(name, "use-after-scope="))
    set_flag(flags, REZZAN_NO_SCOPES, off);
  else if ((rest = after_prefix(name, "use-after-return=")))
    choose_frames(flags, rest);
  else
    message_warning("ReZZan ignores -mllvm %s, which tunes ASan's pass", value);
  return true;
}
