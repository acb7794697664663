// The memory through which the server and its worker talk.
//
// The server gives an order by raising `order` and waking its futex. The worker reports by copying
// that number to `reported` and sending SIGCHLD. While it serves, the worker has the engine's
// pipes: it reads each request, and writes each status together with the next run's pid word.
//
// Target code can write here, so the server stays in step whatever it finds.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "control.h"

enum task {
  TASK_START,       // Run the target up to the snapshot.
  TASK_REVALIDATE,  // Compare the file cache with the disk.
  TASK_TRY,         // Run the current input once, with no effect outside.
  TASK_TRIAL,       // The same, and record what it changed.
  TASK_SERVE,       // Run the current request, and the engine's next ones until recalled.
};

enum outcome {
  OUTCOME_FINISHED,   // The run ended with `status`, which the engine has not been told.
  OUTCOME_BAILED,     // The run was dropped.
  OUTCOME_UNSTARTED,  // The engine has a pid word for a request that has been read but not run.
  OUTCOME_REFUSED,    // No snapshot can be taken, for `refusal`.
  // The server concludes these two.
  OUTCOME_RELEASED,  // The worker left the gate, and ended with `status` as a plain process.
  OUTCOME_TIMED_OUT,
};

// Where a worker takes its snapshot, from best to safest.
enum start {
  START_IN_LOOP,     // At a persistent harness's first loop call.
  START_AT_INPUT,    // At the first thing that could differ between runs.
  START_AFTER_FORK,  // As soon as the stock server's child code is done.
};

// What `request` holds from just before the worker answers until the kernel stores the next one.
#define LINK_NO_REQUEST 0x9d3c71e5U

struct link {
  _Atomic uint32_t order;
  enum task task;
  int sentinel_pid;
  _Atomic bool recall;

  _Atomic uint32_t request;
  _Atomic uint32_t reported;
  enum outcome outcome;
  int status;
  bool is_spent;       // The worker cannot be rewound, and waits to be killed.
  bool has_left_gate;  // The run goes on as a plain process, whose exit status is the answer.
  char refusal[CONTROL_REASON_BYTES];
  char changed_file[CONTROL_NAME_BYTES];  // A cached, read-only file that changed; or empty.
};
