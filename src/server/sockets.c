#include "server/sockets.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "common/network_guard.h"
#include "common/printable.h"
#include "server/evidence.h"
#include "server/input.h"
#include "server/workers.h"

enum { MOST_MEETINGS = 32 };

void sockets_guard_target(void) {
  if (!sockets_are_input() || network_guard_install()) return;
  snprintf(control->servers[CONTROL_MAIN].status.failure, CONTROL_REASON_BYTES,
           "AFL_PROFILE_SOCKET needs a seccomp filter, which the system refuses: %s",
           strerror(errno));
  _exit(EXIT_FAILURE);
}

// The supervisor has nothing to add to such an error, and the engine would blame its fork server.
static noreturn void end_command(void) {
  control->has_failed = true;
  exit(control->setup.shows_fresh_runs ? CONTROL_FAILED_STATUS : EXIT_FAILURE);
}

void sockets_give_up(const struct server *server) {
  const struct control_status *status = server->status;
  fflush(stdout);
  message_error(
      "AFL_PROFILE_SOCKET needs a target that can be rewound, but %s",
      *status->refusal ? PRINTABLE(status->refusal) : "this one has not loaded our runtime");
  message_hint("build it with afl-cc, linked dynamically, and without __AFL_INIT()");
  end_command();
}

static void explain_ending(const struct server *server, struct result result) {
  const struct control_observations *seen = &server->shared->observations;
  const struct link *link = &server->shared->links[ROLE_FRESH];
  if (link->refusal[0])
    message_hint("its start-up cannot be emulated: %s", PRINTABLE(link->refusal));
  else if (result.kind == RESULT_BAILED && seen->bail_count && seen->bails[0].code != WHY_NETWORK)
    message_hint("its start-up cannot be emulated: %s", PRINTABLE(seen->bails[0].reason));
  else if (result.kind == RESULT_TIMED_OUT)
    message_hint("it runs out of time first; try a larger -t");
  else if (result.kind == RESULT_ENDED)
    message_hint("it ends first, %s %d; AFL_DEBUG_CHILD=1 shows what it prints",
                 WIFSIGNALED(result.status) ? "of signal" : "with status",
                 WIFSIGNALED(result.status) ? WTERMSIG(result.status) : WEXITSTATUS(result.status));
}

static void tell_of_refusal(const struct peer_observations *seen) {
  if (!seen->refusal[0]) return;
  message_warning("the target's start-up gets an error from system call %d: %s", seen->refused_call,
                  PRINTABLE(seen->refusal));
}

static noreturn void fail_to_meet(struct server *server) {
  const struct peer_observations *seen = &server->shared->observations.peer;
  const struct peer_setting *peer = &control->setup.peer;
  char name[sizeof "unix:" + sizeof peer->path];
  server->shared->observations.bail_count = 0;
  struct result result = workers_try_fresh(server, NULL, TASK_SHOW);
  if (server->status->attachment == CONTROL_REFUSED) sockets_give_up(server);
  if (peer->kind == PEER_UNIX)
    snprintf(name, sizeof name, "unix:%s", peer->path);
  else
    snprintf(name, sizeof name, "%s:%u", peer->kind == PEER_TCP ? "tcp" : "udp", peer->port);
  fflush(stdout);
  tell_of_refusal(seen);
  message_error("the target never %s %s, which AFL_PROFILE_SOCKET names",
                seen->has_met     ? "reads from"
                : seen->has_bound ? "serves"
                                  : "uses",
                PRINTABLE(name));
  if (!seen->has_bound && !seen->has_met)
    message_hint("it uses %s", seen->places[0] ? PRINTABLE(seen->places) : "no socket at all");
  explain_ending(server, result);
  end_command();
}

// Only one side of a fork can run. The child is the first guess, and if that never hears the peer,
// the latest guess is taken back. Returns false when none is left.
static bool guess_again(uint32_t fork_count) {
  for (uint32_t left = fork_count < PEER_FORKS ? fork_count : PEER_FORKS; left > 0; left--) {
    uint64_t bit = 1UL << (left - 1);
    if (control->parent_forks & bit) continue;
    control->parent_forks = (control->parent_forks & (bit - 1)) | bit;
    return true;
  }
  return false;
}

static bool search_meeting(struct server *server) {
  struct peer_observations *seen = &server->shared->observations.peer;
  control->parent_forks = 0;
  seen->is_heard = false;
  for (int tries = 0; !server->is_gone; tries++) {
    seen->fork_count = 0;
    workers_try_fresh(server, NULL, TASK_TRY);
    if (seen->is_heard) return true;
    if (tries == MOST_MEETINGS || !guess_again(seen->fork_count)) break;
  }
  control->parent_forks = 0;
  return false;
}

// A server may first call its own address, to see whether another instance runs. It only shows
// what it is once nobody answers.
static bool serves_if_unanswered(struct server *server) {
  struct peer_observations *seen = &server->shared->observations.peer, as_client = *seen;
  uint64_t parent_forks = control->parent_forks;
  control->setup.peer.is_client = true;
  if (search_meeting(server)) return true;
  control->setup.peer.is_client = false;
  control->parent_forks = parent_forks;
  *seen = as_client;
  return false;
}

void sockets_require_meeting(struct server *server) {
  static bool has_met;
  struct control_observations *seen = &server->shared->observations;
  if (server->status->attachment == CONTROL_REFUSED) sockets_give_up(server);
  if (has_met) return;
  has_met = search_meeting(server);
  if (seen->peer.has_called && serves_if_unanswered(server)) has_met = true;
  if (!has_met && !server->is_gone) fail_to_meet(server);
  seen->bail_count = 0;  // Of the wrong guesses.
  if (!control->setup.shows_fresh_runs) tell_of_refusal(&seen->peer);
}

struct result sockets_try_fresh(struct server *server) {
  if (!input.fits_a_worker) return (struct result){RESULT_BAILED, 0};
  return workers_try_fresh(server, NULL, TASK_TRY);
}

// The engine gets the edges up to the bail, so it can still find its way past that point's tests.
struct result sockets_set_aside(struct server *server) {
  server->status->runs_set_aside++;
  evidence_keep_bailed(server);
  return (struct result){RESULT_ENDED, 0};
}

void sockets_explain_timeout(const struct server *server) {
  static bool has_told;
  const struct control_observations *seen = &server->shared->observations;
  if (has_told || !seen->peer.awaited_place[0] || seen->runs_reading_input ||
      server->status->profiling.runs > 1)
    return;
  has_told = true;
  const char *place = PRINTABLE(seen->peer.awaited_place);
  fflush(stdout);
  // A custom mutator may be the client.
  (control->setup.has_mutator ? message_warning : message_error)(
      "the target waits for a client at %s, and never reads its input", place);
  message_hint("set AFL_PROFILE_SOCKET=%s to make the input that client", place);
  if (!control->setup.has_mutator) end_command();
}
