#include "common/settings.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/message.h"
#include "common/string_list.h"

// The engine's scripts run other commands from PATH, which may be ours again. This name, which the
// engine ignores, carries the choice of engine to them.
#define INHERITED_ENGINE "REWIND_INHERITED_ENGINE"

#define MAX_SECONDS 1e6

// A parser stores the value and returns NULL, or returns what it would have accepted.

static const char *parse_rezzan(const char *text, setting_rezzan *value) {
  static const char *const names[] = {
      [REZZAN_OFF] = "0", [REZZAN_FULL] = "1", [REZZAN_LITE] = "lite"};
  for (*value = REZZAN_OFF; *value <= REZZAN_LITE; ++*value)
    if (equals(text, names[*value])) return NULL;
  return "1 (byte-precise), lite (word-precise) or 0 (off)";
}

static bool parse_decimal(const char *text, double limit, double *value) {
  if (text[strspn(text, "0123456789.")]) return false;
  char *end;
  *value = strtod(text, &end);
  return !*end && *value <= limit;
}

static const char *parse_seconds(const char *text, setting_seconds *value) {
  return parse_decimal(text, MAX_SECONDS, value) ? NULL : "a number of seconds from 0 to 1000000";
}

static const char *parse_percent(const char *text, setting_percent *value) {
  return parse_decimal(text, 100, value) ? NULL : "a number from 0 to 100";
}

static const char *parse_flag(const char *text, setting_flag *value) {
  *value = equals(text, "1");
  return *value || equals(text, "0") ? NULL : "1 (on) or 0 (off)";
}

static const char *parse_folder(const char *text, setting_folder *value) {
  struct stat status;
  *value = realpath(text, NULL);
  bool is_folder = *value && stat(*value, &status) == 0 && S_ISDIR(status.st_mode);
  return is_folder ? NULL : "the path of an existing folder";
}

static const char *parse_socket(const char *text, setting_socket *value) {
  const char *path = after_prefix(text, "unix:"), *tcp = after_prefix(text, "tcp:");
  const char *port = tcp ? tcp : after_prefix(text, "udp:");
  if (path) {
    value->kind = PEER_UNIX;
    snprintf(value->path, sizeof value->path, "%s", path);
    bool fits = *path && !equals(path, "@") && strlen(path) <= PEER_PATH_BYTES;
    return fits ? NULL : "unix:PATH or unix:@NAME, with 1 to 108 bytes after the colon";
  }
  if (!port) return "tcp:PORT, udp:PORT or unix:PATH";
  unsigned long number = port[strspn(port, "0123456789")] ? 0 : strtoul(port, NULL, 10);
  value->kind = tcp ? PEER_TCP : PEER_UDP;
  value->port = number;
  return number && number <= UINT16_MAX
             ? NULL
             : "tcp:PORT or udp:PORT, with a port from 1 to 65535 and no host";
}

static const char *parse_delimiter(const char *text, setting_delimiter *value) {
  *value = text;
  return strlen(text) <= PEER_DELIMITER_BYTES ? NULL : "a text of at most 256 bytes";
}

static void refuse_unless_parsed(const char *variable, const char *text, const char *accepted) {
  if (accepted) fail("bad value '%s' for %s: use %s", text, variable, accepted);
}

static void load(struct settings *settings) {
  const char *text;
#define SETTING(kind, field, variable, fallback, help)                                           \
  settings->field = (fallback);                                                                  \
  text = getenv(variable);                                                                       \
  if (text && *text) refuse_unless_parsed(variable, text, parse_##kind(text, &settings->field)); \
  unsetenv(variable);
#include "common/settings.inc"
#undef SETTING

  if (settings->engine_folder)
    setenv(INHERITED_ENGINE, settings->engine_folder, true);
  else
    settings->engine_folder = getenv(INHERITED_ENGINE);
}

const struct settings *settings_get(void) {
  static struct settings settings;
  static bool loaded;
  if (!loaded) load(&settings);
  loaded = true;
  return &settings;
}

void settings_print_help(FILE *stream, const char *prefix) {
#define SETTING(kind, field, variable, fallback, help) \
  if (after_prefix(variable, prefix)) fprintf(stream, "  %s: %s\n", variable, help);
#include "common/settings.inc"
#undef SETTING
}
