#include "rewind/server/loop.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/os.h"
#include "rewind/server/crashes.h"
#include "rewind/server/plain.h"
#include "rewind/zone.h"

enum { TRIES_PER_PROBE = 8 };

static struct child child;

// An input that the loop is given again and again, and what it did the first time.
static struct input_buffer *probe;
static uint64_t probe_fingerprint;

// Returns whether the child has run other inputs.
static bool advance(void) {
  if (!child.pid) {
    plain_start(&child);
    children_remember(&child);
    return false;
  }
  input_make_real();
  raw_syscall(SYS_kill, child.pid, SIGCONT);
  return true;
}

int loop_answer(void) {
  uint64_t start = os_now_ns();
  bool has_history = advance();
  engine_send(child.pid);
  int status = child_wait(&child, true);
  // The edges of a harness's lazy set-up would make every first iteration look unstable.
  if (!has_history && WIFSTOPPED(status)) {
    engine_clear_coverage();
    has_history = advance();
    status = child_wait(&child, true);
  }
  campaign_count(&campaign.status->forked, os_now_ns() - start);
  bool may_be_timeout = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (has_history && engine_calls_it_a_crash(status) && !may_be_timeout)
    return crashes_confirm(plain_rerun(WATCH_CLOCK));
  return WIFSTOPPED(status) ? 0 : status;
}

// Returns false unless this was an ordinary iteration. The first does the harness's lazy set-up,
// and the last goes on to exit.
static bool iterate(void) {
  engine_clear_coverage();
  uint64_t start = os_now_ns();
  bool has_history = advance();
  int status = plain_wait(&child, plain_extra_deadline(), false).status;
  bool is_ordinary = has_history && WIFSTOPPED(status);
  if (is_ordinary) campaign_count(&campaign.status->loop_trials, os_now_ns() - start);
  return is_ordinary;
}

static void make_probe(void) {
  probe = zone_map_shared(sizeof *probe);
  if (!probe) return;
  probe_fingerprint = engine_fingerprint(0);
  input_refresh();
  probe->bytes = input_bytes();
  bytes_copy(probe->data, input.current->data, probe->bytes);
}

static void repeat_probe(void) {
  input_substitute(probe->data, probe->bytes);
  if (iterate() && engine_fingerprint(0) != probe_fingerprint) campaign.status->loop_mismatches++;
  input_end_substitution();
}

void loop_try_input(void) {
  static unsigned tries;
  if (iterate() && !probe) make_probe();
  if (probe && ++tries % TRIES_PER_PROBE == 0) repeat_probe();
  engine_clear_coverage();
}

void loop_stop(void) { child_kill(&child); }
