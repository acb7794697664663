#include "server/stock.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "server/coverage.h"
#include "server/input.h"
#include "server/sockets.h"
#include "server/turn.h"
#include "server/workers.h"

static const struct result lost = {.kind = RESULT_LOST};

static bool receive(const struct server *server, int *word) {
  ssize_t got = -1;
  while (!server->is_gone && (got = read(server->stock.answer_fd, word, sizeof *word)) < 0 &&
         errno == EINTR)
    continue;
  return got == sizeof *word;
}

static bool is_answered_within(const struct server *server, uint64_t limit_ns) {
  struct pollfd watch = {server->stock.answer_fd, POLLIN, 0};
  for (uint64_t now = now_ns(), deadline = now + limit_ns; now < deadline; now = now_ns()) {
    uint64_t left = deadline - now;
    struct timespec timeout = {(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
    int ready = ppoll(&watch, 1, &timeout, NULL);
    if (ready >= 0 || server->is_gone) return ready != 0;
  }
  return false;
}

void stock_end_loop(struct server *server) {
  struct stock *stock = &server->stock;
  if (!stock->stopped_child) return;
  kill(stock->stopped_child, SIGKILL);
  stock->stopped_child = 0;
  stock->must_reap = !stock->owes_status;
}

void stock_follow_signal(struct server *server) {
  struct pollfd watch = {server->stock.answer_fd, 0, 0};
  if (!server->is_gone && poll(&watch, 1, CONTROL_TICK_MS) == 1) server->is_gone = true;
}

static struct result give_up(struct server *server) {
  snprintf(server->status->failure, sizeof server->status->failure,
           "cannot write the input file: %s", strerror(errno));
  return lost;
}

// The folder of a process's threads has a link for each, besides the usual two.
void stock_look_for_threads(struct server *server) {
  char path[32];
  struct stat folder;
  snprintf(path, sizeof path, "/proc/%d/task", server->status->stock_pid);
  server->stock.has_threads = stat(path, &folder) == 0 && folder.st_nlink > 3;
}

// Has the fork server start a child, or continue a stopped one.
static bool ask(struct server *server) {
  struct stock *stock = &server->stock;
  int request = stock->must_reap, pid = 0;
  stock->must_reap = false;
  stock->stopped_child = 0;
  if (server->is_gone || write(stock->request_fd, &request, sizeof request) != sizeof request ||
      !receive(server, &pid) || pid <= 0)
    return false;
  // So that the engine's end also ends this child.
  stock->stopped_child = pid;
  return true;
}

static struct result finish(struct server *server, bool is_in_time, int kill_signal) {
  struct stock *stock = &server->stock;
  struct result result = {is_in_time ? RESULT_ENDED : RESULT_TIMED_OUT, 0};
  if (!is_in_time && stock->stopped_child) kill(stock->stopped_child, kill_signal);
  if (!receive(server, &result.status)) return lost;
  if (!WIFSTOPPED(result.status)) stock->stopped_child = 0;
  if (!is_in_time) stock_end_loop(server);
  return result;
}

// The fork server knows nothing of the iterations, and sends a status when the harness ends.
static struct result take_turn(struct server *server, uint64_t limit_ns, int kill_signal) {
  struct stock *stock = &server->stock;
  if (!stock->stopped_child || !turn_give(server)) {
    int status;
    if (stock->owes_status && !receive(server, &status)) return lost;
    stock->owes_status = false;
    if (!ask(server)) return lost;
  }
  enum turn_end end = turn_await(server, limit_ns);
  stock->owes_status = end == TURN_RETURNED;
  if (end == TURN_RETURNED) return (struct result){RESULT_ENDED, W_STOPCODE(SIGSTOP)};
  if (end == TURN_TIMED_OUT) turn_dismiss(server);
  return finish(server, end != TURN_TIMED_OUT, kill_signal);
}

static struct result exchange(struct server *server, uint64_t limit_ns, int kill_signal) {
  if (server->stock.takes_turns) return take_turn(server, limit_ns, kill_signal);
  if (!ask(server)) return lost;
  return finish(server, is_answered_within(server, limit_ns), kill_signal);
}

static struct result run(struct server *server, uint64_t limit_ns, int kill_signal) {
  if (sockets_are_input()) return sockets_try_fresh(server);
  if (!input_make_real()) return give_up(server);
  coverage_begin_try(&server->coverage);
  server->stock.has_run = true;
  if (server->stock.has_threads && server->workers.origin_pid)
    return workers_try_plain(server, limit_ns, kill_signal);
  return exchange(server, limit_ns, kill_signal);
}

struct result stock_relay(struct server *server, uint64_t limit_ns) {
  return exchange(server, limit_ns, control->setup.kill_signal);
}

struct result stock_answer_in_loop(struct server *server) {
  return run(server, stock_limit_ns(server), control->setup.kill_signal);
}

struct result stock_try_in_loop(struct server *server, uint64_t limit_ns) {
  return run(server, limit_ns, SIGKILL);
}

struct result stock_answer(struct server *server) {
  stock_end_loop(server);
  struct result result = stock_answer_in_loop(server);
  stock_end_loop(server);
  return result;
}

struct result stock_try(struct server *server, uint64_t limit_ns) {
  stock_end_loop(server);
  struct result result = stock_try_in_loop(server, limit_ns);
  stock_end_loop(server);
  return result;
}

// Until a rewound run has answered, the engine's limit comes from plain forks and stands as it is.
uint64_t stock_limit_ns(const struct server *server) {
  const struct control_status *status = server->status;
  return server->limit_ns + (status->runs_rewound ? status->startup_ns * 3 / 2 : 0);
}

uint64_t stock_extra_limit_ns(const struct server *server) {
  const struct control_timing *timing = &server->status->profiling;
  uint64_t usual_ns = timing->nanoseconds / max_size(timing->runs, 1);
  return min_size(50 * NS_PER_MS + 20 * max_size(usual_ns, server->status->startup_ns),
                  stock_limit_ns(server));
}
