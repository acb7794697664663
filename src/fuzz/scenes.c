#include "fuzz/scenes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz/call_text.h"
#include "fuzz/clock.h"
#include "fuzz/unwind.h"

// The watchdog waits meanwhile. What is not begun in this time is left to the next profile.
enum { UNWIND_SECONDS = 3, LABEL_BYTES = 16 };

struct known_stack {
  uint32_t serial;
  char label[LABEL_BYTES];
  char *rows;
};

static void become_unwinder(const struct scene *scene, const char *label, int output) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  signal(SIGALRM, SIG_DFL);
  alarm(UNWIND_SECONDS);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  unwind_write(scene, label, fdopen(output, "w"));
  _exit(0);
}

// The whole rows that the unwinder wrote, however it ended; or NULL.
static char *unwind_apart(const struct scene *scene, const char *label) {
  int ends[2];
  if (pipe(ends) != 0) return NULL;
  pid_t unwinder = fork();
  if (unwinder == 0) become_unwinder(scene, label, ends[1]);
  close(ends[1]);
  FILE *output = fdopen(ends[0], "r");
  char *rows = NULL;
  size_t capacity = 0;
  char *end = getdelim(&rows, &capacity, '\0', output) > 0 ? strrchr(rows, '\n') : NULL;
  fclose(output);
  if (unwinder > 0) waitpid(unwinder, NULL, 0);
  if (rows) *(end ? end + 1 : rows) = '\0';
  return rows;
}

// Each scene is unwound once, so that a rebuild of the target cannot mix up the names.
static void write_stack(const struct scene *scene, const char *label, struct known_stack *known,
                        uint64_t deadline_ms, FILE *stream) {
  uint32_t serial = scene->serial;
  if (!serial) return;
  if (serial != known->serial || strcmp(label, known->label) != 0) {
    if (monotonic_ms() > deadline_ms) return;
    free(known->rows);
    *known = (struct known_stack){.serial = serial, .rows = unwind_apart(scene, label)};
    snprintf(known->label, sizeof known->label, "%s", label);
  }
  if (known->rows) fputs(known->rows, stream);
}

static void write_scene(const struct scene *scene, const char *label, const char *code,
                        FILE *stream) {
  fprintf(stream, "%-8s  %-12s  ", label, code);
  if (scene->serial)
    call_text_write(scene, stream);
  else
    fputc('-', stream);
  fputc('\n', stream);
}

static const char *row_label(uint32_t row, char label[LABEL_BYTES]) {
  snprintf(label, LABEL_BYTES, "%u", row + 1);
  return label;
}

void scenes_write(const struct control_observations *seen, const uint32_t *bail_rows,
                  uint32_t bail_count, FILE *stream) {
  static const char *const causes[] = {
      [SNAPSHOT_NEEDS_RUN] = "needs-run", [SNAPSHOT_BAIL] = "bail", [SNAPSHOT_FORK] = "fork"};
  static struct known_stack snapshot_stack, bail_stacks[CONTROL_BAILS];
  char label[LABEL_BYTES];
  uint32_t cause = seen->snapshot_cause;
  bool has_snapshot = cause != SNAPSHOT_NONE && cause < sizeof causes / sizeof *causes;

  fputs("\n[scenes]\n# of      code          call\n", stream);
  if (has_snapshot) write_scene(&seen->snapshot_scene, "snapshot", causes[cause], stream);
  for (uint32_t row = 0; row < bail_count; row++)
    write_scene(&seen->bail_scenes[bail_rows[row]], row_label(row, label),
                reason_name(seen->bails[bail_rows[row]].code), stream);

  fputs("\n[stacks]\n# of      function  module  line  file\n", stream);
  uint64_t deadline_ms = monotonic_ms() + (uint64_t)UNWIND_SECONDS * MS_PER_SECOND;
  if (has_snapshot)
    write_stack(&seen->snapshot_scene, "snapshot", &snapshot_stack, deadline_ms, stream);
  for (uint32_t row = 0; row < bail_count; row++)
    write_stack(&seen->bail_scenes[bail_rows[row]], row_label(row, label), &bail_stacks[row],
                deadline_ms, stream);
}
