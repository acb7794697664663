#include "lockstep.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>

enum { MOST_REASONS = 64 };

struct results out;
char noise[2 * DATA_BYTES];
char *cliff;
char virtual_root[PATH_MAX], real_root[PATH_MAX];
jmp_buf round_end;
bool is_virtual_only;

static uint64_t state;
static char history[1 << 18];
static size_t history_bytes;

static volatile sig_atomic_t real_signals;

// Shared, since a round may have a process of its own.
static struct {
  long calls, successes, bails;
  struct {
    char text[CONTROL_REASON_BYTES];
    long count;
  } reasons[MOST_REASONS];
} * tally;

void lockstep_start(void) {
  tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(tally != MAP_FAILED);
}

uint64_t below(uint64_t limit) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % limit;
}

int any_fd(void) {
  for (int tries = 0; tries < 8; tries++) {
    int fd = (int)below(USUAL_FDS);
    if (fcntl(fd, F_GETFD) >= 0 && ((fd != 1 && fd != 2) || ONE_IN(4))) return fd;
  }
  return (int)ANY_OF(-1, 3, 4, 5, 40);
}

size_t any_size(void) {
  return ONE_IN(4) ? ANY_OF(0, 1, 8, 4095, 4096, 4097, 9000) : below(ONE_IN(4) ? 5000 : 60);
}

const char *any_data(void) { return noise + below(DATA_BYTES); }

void note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int bytes = vsnprintf(history + history_bytes, sizeof history - history_bytes, format, arguments);
  va_end(arguments);
  CHECK(bytes >= 0 && history_bytes + bytes < sizeof history);
  history_bytes += bytes;
}

static void count_signal(int signal_number) {
  (void)signal_number;
  real_signals++;
}

void lockstep_begin_round(uint64_t seed) {
  signal(SIGPIPE, count_signal);
  state = seed * 0x9e3779b97f4a7c15;
  history_bytes = 0;
  note("seed %lu\n", seed);
}

void lockstep_bailed(const char *name) {
  size_t i = 0;
  while (i < MOST_REASONS - 1 && tally->reasons[i].count &&
         strcmp(tally->reasons[i].text, vfs_bail_reason()))
    i++;
  snprintf(tally->reasons[i].text, sizeof tally->reasons[i].text, "%s", vfs_bail_reason());
  tally->reasons[i].count++;
  tally->bails += !is_virtual_only;
  note("%s bails\n", name);
  longjmp(round_end, 1);
}

static _Noreturn void differ(const char *what, long ours, long theirs) {
  dprintf(report_fd, "%s\nMISMATCH in %s: virtual %ld, real %ld\n", history, what, ours, theirs);
  _exit(1);
}

static void compare_results(const struct results *ours) {
  const unsigned char *a = (const unsigned char *)ours, *b = (const unsigned char *)&out;
  if (!memcmp(a, b, sizeof out)) return;
  size_t at = 0;
  while (a[at] == b[at]) at++;
  note("\nbyte %zu of the results differs (small is at %zu, data at %zu)", at,
       offsetof(struct results, small), offsetof(struct results, data));
  differ("memory", a[at], b[at]);
}

long lockstep_pair(const char *name, const struct call *ours, const struct call *theirs,
                   normalizer *normalize) {
  static struct results before, virtual;
  const long *arg = theirs->arg;
  note("%s(%d, %#lx, %#lx, %#lx, %#lx)", name, (int)arg[0], arg[1], arg[2], arg[3], arg[4]);
  tally->calls += !is_virtual_only;
  before = out;
  signals_raised = real_signals = 0;
  CHECK(vfs_handles(ours->number));
  long result = vfs_call(ours);
  if (result == CALL_BAIL) lockstep_bailed(name);
  if (result == CALL_NEEDS_INPUT || is_virtual_only) {
    note(" is left out\n");
    out = before;
    return CALL_NEEDS_INPUT;
  }
  virtual = out;
  out = before;
  long real = syscall(theirs->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
  if (real == -1) real = -errno;
  note(" = %ld\n", real);
  if (normalize) {
    result = normalize(result, &virtual, true);
    real = normalize(real, &out, false);
  }
  if (result != real) differ("the result", result, real);
  if (signals_raised != real_signals) differ("SIGPIPE", signals_raised, real_signals);
  compare_results(&virtual);
  tally->successes += real >= 0;
  return real;
}

long lockstep(const char *name, const struct call *call, normalizer *normalize) {
  return lockstep_pair(name, call, call, normalize);
}

void lockstep_report(void) {
  dprintf(report_fd, "calls: %ld\nsuccesses: %ld\nbails: %ld\n", tally->calls, tally->successes,
          tally->bails);
  for (size_t i = 0; i < MOST_REASONS && tally->reasons[i].count; i++)
    dprintf(report_fd, "  %5ld %s\n", tally->reasons[i].count, tally->reasons[i].text);
}
