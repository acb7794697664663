#include "server/conversation.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/answer.h"
#include "server/coverage.h"
#include "server/crashes.h"
#include "server/handshake.h"
#include "server/input.h"
#include "server/sockets.h"
#include "server/stock.h"
#include "server/workers.h"

enum { NOBODYS_PID = INT32_MAX, WARM_UP_RUNS = 4 };

struct conversation {
  enum { UNUSED, HANDSHAKE, PASSING, IDLE, ASKED, STARTED, ANSWERED } stage;
  uint32_t serial;  // Of the launch.
  bool only_relays;
  struct handshake handshake;
  struct result result;
  struct server server;
};

static struct conversation conversations[CONTROL_SERVERS];

static struct conversation *find(int fd) {
  for (struct conversation *talk = conversations; talk < conversations + CONTROL_SERVERS; talk++) {
    const struct stock *stock = &talk->server.stock;
    if (talk->stage != UNUSED && (fd == stock->request_fd || fd == stock->answer_fd)) return talk;
  }
  return NULL;
}

// It may be called in a signal handler, in the middle of a run. So what that run uses stays.
static void end(struct conversation *talk) {
  if (talk->stage == UNUSED) return;
  talk->stage = UNUSED;
  talk->server.is_gone = true;
  stock_end_loop(&talk->server);
  workers_end_origin(&talk->server);
}

static void begin(struct conversation *talk, struct control_server *shared) {
  end(talk);
  coverage_detach(&talk->server.coverage);
  *talk = (struct conversation){
      HANDSHAKE, shared->launch.serial,
      .server = {shared, &shared->status, .is_cmplog = shared != control->servers,
                 .stock = {shared->launch.request_fd, .answer_fd = shared->launch.answer_fd},
                 .workers = {.origin_pid = shared->launch.origin_pid}}};
  talk->server.mode = control->command.mode;
  shared->launch.set_up_ended_ns = (int64_t)clock_ns(CLOCK_REALTIME);
  if (!talk->server.is_cmplog) input_start(&shared->launch);
}

// The engine would count a server's start-ups as its first seed's time, and then neglect that seed.
static void warm_up(struct conversation *talk) {
  struct server *server = &talk->server;
  struct link_launch *launch = &server->shared->launch;
  if (!launch->origin_pid || !handshake_describe(&talk->handshake, launch)) return;
  if (coverage_attach(&server->coverage, launch)) {
    server->limit_ns = control->setup.hang_limit_ms * NS_PER_MS;
    sockets_require_meeting(server);
    for (int i = 0; i < WARM_UP_RUNS && workers_prepare(server); i++)
      if (workers_try(server, TASK_TRY, server->limit_ns).kind != RESULT_ENDED) break;
  }
  coverage_detach(&server->coverage);
}

// By its first word the target has been executed, so its launch is described.
void conversation_note_read(int fd, void *buffer, ssize_t bytes) {
  for (int i = 0; i < CONTROL_SERVERS; i++) {
    const struct link_launch *launch = &control->servers[i].launch;
    if (launch->serial != conversations[i].serial && fd == launch->answer_fd)
      begin(&conversations[i], &control->servers[i]);
  }
  struct conversation *talk = find(fd);
  if (!talk || talk->stage != HANDSHAKE) return;
  handshake_hear(&talk->handshake, buffer, bytes);
  uint32_t word;
  if (!sockets_are_input() || !control->setup.supervisor_pid || bytes != sizeof word) return;
  memcpy(&word, buffer, sizeof word);
  if (handshake_ends_with(&talk->handshake, word)) warm_up(talk);
}

static bool take_over(struct conversation *talk) {
  struct server *server = &talk->server;
  struct link_launch *launch = &server->shared->launch;
  if (!launch->origin_pid) return false;
  if (!handshake_describe(&talk->handshake, launch) ||
      !coverage_attach(&server->coverage, launch)) {
    workers_refuse(server, WHY_BUILD,
                   "the fork server's protocol or coverage map is not a known one");
    return false;
  }
  stock_look_for_threads(server);
  launch->input_is_stdin = launch->stdin_fd >= 0 && !launch->input_is_in_memory;
  if (!input_take_over(server))
    workers_refuse(server, WHY_FILE, "the input is not in a regular file");
  else if (server->status->attachment != CONTROL_REFUSED)
    server->status->attachment = CONTROL_SERVING;
  return true;
}

static void end_handshake(struct conversation *talk) {
  struct server *server = &talk->server;
  server->stock.takes_turns = handshake_takes_turns(&talk->handshake);
  bool is_served = take_over(talk);
  talk->only_relays = !is_served && server->stock.takes_turns &&
                      coverage_attach(&server->coverage, &server->shared->launch);
  talk->stage = is_served || talk->only_relays ? IDLE : PASSING;
}

bool conversation_takes(int fd, const void *buffer, size_t bytes) {
  struct conversation *talk = find(fd);
  uint32_t word;
  if (!talk || bytes != sizeof word) return false;
  memcpy(&word, buffer, sizeof word);
  if (talk->stage == HANDSHAKE) {
    if (handshake_takes_reply(&talk->handshake, word)) return false;
    end_handshake(talk);
  }
  if (talk->stage == PASSING || talk->only_relays) {
    if (sockets_are_input()) sockets_give_up(&talk->server);
    input_pass();
  }
  if (talk->stage == PASSING) return false;
  talk->stage = ASKED;
  return true;
}

bool conversation_awaits_limit(int fd) {
  const struct conversation *talk = find(fd);
  return talk && talk->stage == STARTED;
}

bool conversation_run(int fd, uint64_t limit_ns) {
  struct conversation *talk = find(fd);
  talk->result = talk->only_relays ? stock_relay(&talk->server, limit_ns)
                                   : answer_request(&talk->server, limit_ns);
  if (talk->stage == STARTED) talk->stage = ANSWERED;
  return talk->result.kind != RESULT_TIMED_OUT;
}

bool conversation_gives(int fd, void *buffer, size_t bytes, ssize_t *result) {
  struct conversation *talk = find(fd);
  int32_t word = NOBODYS_PID;
  if (!talk || talk->stage < ASKED || bytes != sizeof word) return false;
  // An engine that waits in a way that we do not know, or not at all.
  if (talk->stage == STARTED) conversation_run(fd, control->setup.hang_limit_ms * NS_PER_MS);
  if (talk->stage == UNUSED) return false;
  bool is_status = talk->stage == ANSWERED;
  if (is_status) word = talk->result.status;
  talk->stage = is_status ? IDLE : STARTED;
  memcpy(buffer, &word, sizeof word);
  *result = is_status && talk->result.kind == RESULT_LOST ? 0 : sizeof word;
  return true;
}

void conversation_note_close(int fd) {
  struct conversation *talk = find(fd);
  if (talk && getpid() == control->setup.engine_pid) end(talk);
}

void conversation_end_all(void) {
  crashes_settle();
  for (int i = 0; i < CONTROL_SERVERS; i++) end(&conversations[i]);
}
