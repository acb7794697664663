#include "fuzz/engine_stats.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "fuzz/clock.h"

// Parses " : DIGITS" that fills the rest of a line. `end` is the line's newline.
static bool parse_value(const char *text, const char *end, uint64_t *value) {
  text += strspn(text, " ");
  if (*text++ != ':') return false;
  text += strspn(text, " ");
  if (text == end) return false;
  for (*value = 0; text < end; text++) {
    if (*text < '0' || *text > '9') return false;
    if (__builtin_mul_overflow(*value, 10, value)) return false;
    if (__builtin_add_overflow(*value, *text - '0', value)) return false;
  }
  return true;
}

static bool find_value(const char *text, size_t length, const char *key, uint64_t *value) {
  size_t key_length = strlen(key);
  const char *end;
  for (const char *line = text; (end = memchr(line, '\n', text + length - line)); line = end + 1) {
    bool has_key = (size_t)(end - line) > key_length && memcmp(line, key, key_length) == 0;
    if (has_key && parse_value(line + key_length, end, value)) return true;
  }
  return false;
}

bool engine_stats_parse(const char *text, size_t length, struct engine_stats *stats) {
  struct engine_stats found = {0};
  bool is_complete = find_value(text, length, "fuzzer_pid", &found.pid) &&
                     find_value(text, length, "execs_done", &found.runs) &&
                     find_value(text, length, "exec_timeout", &found.timeout_ms) &&
                     find_value(text, length, "edges_found", &found.edges) &&
                     find_value(text, length, "var_byte_count", &found.variable_edges);
  if (is_complete) *stats = found;
  return is_complete;
}

bool engine_stats_read(const char *instance_folder, struct engine_stats *stats) {
  char *path = checked_format("%s/fuzzer_stats", instance_folder);
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  free(path);
  if (fd < 0) return false;
  char text[4096];  // The numbers precede the only long line, the command line.
  struct stat status;
  ssize_t length = fstat(fd, &status) == 0 ? read(fd, text, sizeof text) : -1;
  close(fd);
  if (length < 0 || !engine_stats_parse(text, length, stats)) return false;
  stats->modified_ns = timespec_ns(status.st_mtim);
  return true;
}
