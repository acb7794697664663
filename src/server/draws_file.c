#include "server/draws_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/bytes.h"

enum { DRAWS_FORMAT = 1 };

static const char *const START_NAMES[] = {[START_NONE] = "",
                                          [START_AT_INPUT] = "input",
                                          [START_AT_DRAW] = "draw",
                                          [START_AFTER_FORK] = "fork"};

static void write_part(FILE *stream, const char *name, const struct link_draws *part) {
  size_t count = min_size(part->reading_count, LINK_READINGS);
  fprintf(stream, "%s %" PRIu64 " %zu", name, part->seed, count);
  for (size_t i = 0; i < count; i++) fprintf(stream, " %" PRId64, part->readings[i]);
  fputc('\n', stream);
}

void draws_file_write(FILE *stream, const struct recipe *recipe) {
  const struct link_record *record = &recipe->record;
  fprintf(
      stream, "afl-rewind draws version %d\nsnapshot %s\nvfs %d\npid %d\nschedule %" PRIu64 "\n",
      DRAWS_FORMAT, START_NAMES[recipe->start], recipe->uses_vfs, record->pid, record->schedule);
  write_part(stream, "set-up", &record->set_up);
  write_part(stream, "start-up", &record->startup);
  write_part(stream, "run", &record->run);
  fputs("end\n", stream);
}

// NOLINTBEGIN(cert-err34-c): a number out of range is just another draw.

static bool read_word(FILE *stream, const char *expected) {
  char word[16];
  return fscanf(stream, "%15s", word) == 1 && strcmp(word, expected) == 0;
}

static bool read_part(FILE *stream, const char *name, struct link_draws *part) {
  if (!read_word(stream, name) ||
      fscanf(stream, "%" SCNu64 " %" SCNu32, &part->seed, &part->reading_count) != 2 ||
      part->reading_count > LINK_READINGS)
    return false;
  for (size_t i = 0; i < part->reading_count; i++)
    if (fscanf(stream, "%" SCNd64, &part->readings[i]) != 1) return false;
  return true;
}

bool draws_file_read(FILE *stream, struct recipe *recipe) {
  struct link_record *record = &recipe->record;
  char start[16];
  int format, uses_vfs;
  if (fscanf(stream, "afl-rewind draws version %d snapshot %15s vfs %d pid %d schedule %" SCNu64,
             &format, start, &uses_vfs, &record->pid, &record->schedule) != 5 ||
      format != DRAWS_FORMAT)
    return false;
  recipe->uses_vfs = uses_vfs;
  recipe->start = START_NONE;
  for (size_t i = 0; i < COUNT_OF(START_NAMES); i++)
    if (strcmp(start, START_NAMES[i]) == 0) recipe->start = i;
  return recipe->start != START_NONE && read_part(stream, "set-up", &record->set_up) &&
         read_part(stream, "start-up", &record->startup) &&
         read_part(stream, "run", &record->run) && read_word(stream, "end");
}

// NOLINTEND(cert-err34-c)
