// The engine may yet refuse the folder, because another instance has it or it holds work that must
// be kept. So a process of its own waits for the engine's fuzzer_setup, and only then writes.
#include "fuzz/record.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/paths.h"
#include "common/printable.h"
#include "common/program.h"

enum { RECORD_FORMAT = 1, POLL_MS = 5 };

// Variables that steer any target. The record lists them, so that a reader knows which were unset.
static const char *const STEERING[] = {"AFL_*",   "*SAN_OPTIONS",    "REZZAN_OPTIONS",
                                       "LD_*",    "MALLOC_*",        "GLIBC_TUNABLES",
                                       "LANG",    "LANGUAGE",        "LC_*",
                                       "LOCPATH", "GCONV_PATH",      "TZ",
                                       "PATH",    "POSIXLY_CORRECT", NULL};
static const char *const SECRET_NAMES[] = {
    "*KEY*",  "*TOKEN*",  "*SECRET*",  "*PASSW*",   "*PASSPHRASE*", "*PASS", "*_PWD",
    "*AUTH*", "*COOKIE*", "*SESSION*", "*PRIVATE*", "*CRED*",       "*_PIN", NULL};
static const char *const SECRET_VALUES[] = {"*://*@*", "*password=*", "*token=*", "*-----BEGIN*",
                                            NULL};

struct record {
  char *const *argv;
  pid_t engine;
  struct program program;
};

static bool matches(const char *text, const char *const *patterns, int flags) {
  for (; *patterns; patterns++)
    if (fnmatch(*patterns, text, flags) == 0) return true;
  return false;
}

static void write_escaped(FILE *stream, const char *text, size_t length) {
  char *escaped = checked_calloc(length + 1, PRINTABLE_GROWTH);
  fputs(printable(text, length, escaped), stream);
  free(escaped);
}

static void write_line(FILE *stream, const char *key, const char *value) {
  fprintf(stream, "%-8s ", key);
  write_escaped(stream, value, strlen(value));
  fputc('\n', stream);
}

// Quotes as a shell would need it.
static void write_word(FILE *stream, const char *word) {
  bool is_plain = *word;
  for (const char *c = word; *c; c++)
    is_plain &= isalnum((unsigned char)*c) || strchr("@%+=:,./-_", *c);
  fputs(is_plain ? " " : " '", stream);
  for (const char *rest = word; *rest;) {
    size_t length = strcspn(rest, "'");
    write_escaped(stream, rest, length);
    if (rest[length]) fputs("'\"'\"'", stream), length++;
    rest += length;
  }
  if (!is_plain) fputc('\'', stream);
}

static void write_variable(FILE *stream, const struct program *program, char *entry) {
  char *equals_sign = strchr(entry, '=');
  // A name of one letter, such as the shell's _, occurs in any binary.
  if (!equals_sign || equals_sign - entry < 2) return;
  *equals_sign = '\0';
  if (!matches(entry, STEERING, 0) && !program_mentions(program, entry)) return;
  bool is_secret = matches(entry, SECRET_NAMES, FNM_CASEFOLD) ||
                   matches(equals_sign + 1, SECRET_VALUES, FNM_CASEFOLD);
  if (!is_secret) *equals_sign = '=';
  write_line(stream, is_secret ? "withheld" : "variable", entry);
}

// The kernel's copy still has our own settings, which have left `environ`.
static void write_variables(FILE *stream, const struct program *program) {
  for (const char *const *pattern = STEERING; *pattern; pattern++)
    write_line(stream, "covers", *pattern);
  FILE *environment = fopen("/proc/self/environ", "re");
  if (!environment) return;
  char *entry = NULL;
  for (size_t bytes = 0; getdelim(&entry, &bytes, '\0', environment) > 0;)
    write_variable(stream, program, entry);
  free(entry);
  fclose(environment);
}

static void write_limit(FILE *stream, const char *name, int resource) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0)
    fprintf(stream, "limit    %s %lld\n", name, (long long)limit.rlim_cur);
}

static void write_record(FILE *stream, const struct record *record) {
  fprintf(stream, "afl-rewind setup version %d\ncommand ", RECORD_FORMAT);
  for (char *const *word = record->argv; *word; word++) write_word(stream, *word);
  fprintf(stream, "\npid      %d\ntime     %lld\n", record->engine, (long long)time(NULL));
  char *folder = getcwd(NULL, 0);
  if (folder) write_line(stream, "folder", folder);
  free(folder);
  write_limit(stream, "as", RLIMIT_AS);
  write_limit(stream, "data", RLIMIT_DATA);
  write_limit(stream, "fsize", RLIMIT_FSIZE);
  write_limit(stream, "nofile", RLIMIT_NOFILE);
  write_limit(stream, "stack", RLIMIT_STACK);
  write_variables(stream, &record->program);
  fputs("end\n", stream);
}

static void save(const struct record *record, const char *folder) {
  char *path = checked_format("%s/campaign_setup", folder);
  char *draft = checked_format("%s/.campaign_setup.new", folder);
  umask(S_IRWXG | S_IRWXO);
  FILE *stream = fopen(draft, "we");
  if (stream) write_record(stream, record);
  if (!stream || fclose(stream) != 0 || rename(draft, path) != 0) {
    message_warning("cannot write '%s', which afl-run needs: %s", path, strerror(errno));
    unlink(draft);
  }
  free(draft);
  free(path);
}

static struct timespec change_time(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_ctim : (struct timespec){0};
}

// Returns false if the engine ends without writing the file.
static bool wait_for_change(const char *path, struct timespec before, int engine_fd) {
  for (bool has_ended = false; !has_ended;) {
    has_ended = poll(&(struct pollfd){.fd = engine_fd, .events = POLLIN}, 1, POLL_MS) > 0;
    struct timespec now = change_time(path);
    if (now.tv_sec && (now.tv_sec != before.tv_sec || now.tv_nsec != before.tv_nsec)) return true;
  }
  return false;
}

static void save_later(const struct record *record, const char *folder) {
  char *engine_file = checked_format("%s/fuzzer_setup", folder);
  struct timespec before = change_time(engine_file);
  int engine_fd = pidfd_open(record->engine, 0);
  // Two forks, because the engine would not reap a child that it does not know.
  pid_t child = engine_fd < 0 ? -1 : fork();
  if (child == 0) {
    prctl(PR_SET_NAME, "afl-record");
    if (fork() == 0 && wait_for_change(engine_file, before, engine_fd)) save(record, folder);
    _exit(0);
  }
  if (child < 0) message_warning("cannot record the campaign for afl-run: %s", strerror(errno));
  if (child > 0) waitpid(child, NULL, 0);
  if (engine_fd >= 0) close(engine_fd);
  free(engine_file);
}

void record_start(char *const *argv, const struct options *options) {
  if (!options->output) return;
  struct record record = {argv, getpid(), program_map(options->target_arguments[-1])};
  if (options->wants_profile || program_mentions(&record.program, "REZZAN_OPTIONS")) {
    const char *name = options->instance ? options->instance : "default";
    char *folder = checked_format("%s/%.*s", options->output, (int)strcspn(name, ":"), name);
    save_later(&record, folder);
    free(folder);
  }
  program_unmap(&record.program);
}
