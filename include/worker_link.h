// The memory through which the server, inside the engine, talks to the target's side.
//
// Starting. The server describes a process in its `link_slot`, raises `wanted` and signals the
// origin. The origin kills and reaps what the slot held, forks the new process, and copies the
// number to `started`. Once it has reaped that one too, it copies the number to `ended`.
//
// Running. The server fills in a task, raises `order` and wakes its futex. The worker runs the
// input, sets `stage` to STAGE_REWINDING, rewinds, and copies the number to `reported`. Only
// STAGE_RUNNING is on the engine's clock. The server asks an overdue run to stop with SIGSYS.
//
// Every piece of news, from the origin or from a worker, ends with a ring of `bell`, which is all
// that the server waits on. So a run costs two context switches, and no death goes unnoticed.
//
// Each side says when it sleeps, and is only woken then. If told so it first yields the core a few
// times, which is cheaper.
//
// Target code can write to a `link`, so the server bounds what it reads there. It cannot write to a
// `link_launch`.
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "reasons.h"

enum { ENGINE_REQUEST_FD = 198, ENGINE_ANSWER_FD = 199 };
enum { LINK_REASON_BYTES = 160, LINK_NAME_BYTES = 512, LINK_REPLIES = 4, LINK_READINGS = 2048 };
enum { LINK_MOST_YIELDS = 8 };
enum { LINK_ORIGIN_SIGNAL = SIGUSR1, LINK_STOP_SIGNAL = SIGSYS };

// A fresh run has a slot of its own, so that it does not cost the worker. So has the plain run of
// a target whose fork server has threads, which a fork from there would lose.
enum link_role { ROLE_WORKER, ROLE_FRESH, ROLE_PLAIN, LINK_ROLES };

// Where a worker takes its snapshot.
enum link_start {
  START_NONE,        // The slot is to be empty.
  START_AT_INPUT,    // At the first thing that depends on the input.
  START_AT_DRAW,     // Or at the first draw, if that comes earlier.
  START_AFTER_FORK,  // As soon as the stock server's code is done.
};

struct link_slot {
  _Atomic uint32_t wanted;
  enum link_start start;
  bool uses_vfs;
  // Written by the origin.
  _Atomic uint32_t started, ended;
  int32_t pid, status;
};

// One start of the target by the engine.
struct link_launch {
  // Written in the engine's child, just before it becomes the target.
  _Atomic uint32_t serial;
  int32_t request_fd, answer_fd;  // The engine's ends of the pipes.
  int32_t stdin_fd;  // The engine's descriptor for the target's standard input, if that is a file;
                     // or -1.
  int32_t map_id, comparisons_id, input_id;  // System V segments, or -1.
  bool is_persistent;
  uint32_t turn_offset;  // In the map's segment; 0 unless the target was offered that word.
  // Written by the target's first process.
  int32_t origin_pid;
  int64_t set_up_began_ns;  // On the wall clock, like the next.
  // Written by the server, which has listened to the handshake.
  int64_t set_up_ended_ns;
  uint32_t replies[LINK_REPLIES], reply_count;
  uint32_t map_bytes, comparison_bytes;  // What a run can write. Multiples of 8.
  bool input_is_in_memory;               // The target reads the engine's segment itself.
  bool input_is_stdin;
  struct link_slot slots[LINK_ROLES];
};

enum draw_kind {
  DRAW_RANDOM = 1,
  DRAW_CLOCK = 2,
  DRAW_PID = 4,
  DRAW_SCHEDULE = 8,
  DRAW_CHANCE =
      16,  // Something that no record holds, such as where a tick has interrupted the run.
};

// What decides one stretch of a worker's life, besides the input.
struct link_draws {
  uint64_t seed;
  uint32_t kinds;  // The enum draw_kind bits of what was drawn.
  uint32_t reading_count;
  int64_t readings[LINK_READINGS];
};

struct link_record {
  int32_t pid;        // As the target sees it. 0 asks for the real one.
  uint64_t schedule;  // 0 for the fixed order of threads.
  struct link_draws set_up, startup, run;
};

enum link_task {
  TASK_ANSWER,  // The run counts, so its output leaves the process unless it crashes.
  TASK_TRY,     // It has no effect outside.
  TASK_TRIAL,   // The same, and the profile learns what it changed.
  TASK_SHOW,    // Its output leaves the process whatever happens.
};

enum link_stage { STAGE_PREPARING, STAGE_RUNNING, STAGE_REWINDING };

enum link_outcome {
  OUTCOME_FINISHED,  // With `status`. For a start: the worker waits at its snapshot.
  OUTCOME_BAILED,
  OUTCOME_TIMED_OUT,
  OUTCOME_STALE,    // Nothing ran, because start-up saw a file that has changed since.
  OUTCOME_REFUSED,  // No snapshot can be taken, for `refusal`.
};

struct link {
  _Atomic uint32_t bell;
  _Atomic bool server_sleeps, worker_sleeps;

  _Atomic uint32_t order;
  enum link_task task;
  uint32_t input_bytes;
  bool must_revalidate, yields;
  bool replays;  // `record` holds readings to repeat, and is not to be written.
  uint64_t limit_ns;
  _Atomic uint64_t began_ns;  // The worker moves it past its own preparations.

  _Atomic uint32_t stage;  // enum link_stage
  _Atomic uint32_t reported;
  enum link_outcome outcome;
  int status;
  bool has_deadlocked;  // It timed out with every thread waiting for another.
  bool is_spent;        // The worker cannot be rewound, and waits to be killed.
  bool has_passed_fork;
  uint64_t startup_ns;  // What a plain fork spends before it gets to where the snapshot is.
  enum reason_code refusal_code;
  char refusal[LINK_REASON_BYTES];
  char changed_file[LINK_NAME_BYTES];  // A cached, read-only file that changed; or empty.
  struct link_record record;
};
