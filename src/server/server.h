// The server: it lives inside the engine, between the engine and each of its fork servers.
//
// The engine asks for a run and then waits for it under a time limit. Both are calls into libc, so
// the server gets the request together with its exact limit. It then tries the input in as many
// ways as it needs, gives each try the whole limit, and hands the engine one answer.
#pragma once

#include <stddef.h>
#include <time.h>

#include "base/nanoseconds.h"
#include "control.h"
#include "server/pacing.h"

// How one try of an input ended.
struct result {
  enum {
    RESULT_ENDED,
    RESULT_TIMED_OUT,
    RESULT_BAILED,
    RESULT_LOST
  } kind;      // Lost: no fork server.
  int status;  // As from waitpid.
};

// All that a fresh run needs besides the input.
struct recipe {
  enum link_start start;
  bool uses_vfs;
  struct link_record record;
};

// The engine's maps, attached once more.
struct coverage {
  uint8_t *map, *comparisons;
  size_t map_bytes, comparison_bytes;
  bool is_clear;
};

struct stock {
  int request_fd, answer_fd;  // The engine's ends of the pipes.
  int stopped_child;          // A harness between two iterations; or 0.
  bool must_reap;             // That child was killed, and the stock server has yet to hear of it.
  bool has_threads;           // A fork would lose them.
  bool takes_turns;           // See turn.h.
  bool owes_status;           // For a harness that has handed back its turn.
  bool has_run;               // Since the worker last looked at the disk.
};

struct workers {
  int origin_pid;
  uint32_t orders[LINK_ROLES];
  bool is_ready;  // The worker waits at its snapshot.
  bool has_ever_started, uses_vfs;
  enum link_start start;
  uint32_t generation, failures;
  uint64_t set_up_seed;
  uint64_t started_ns, start_cost_ns, revalidated_ns;
  struct pacing pacing;
};

// One start of the main target, or of the CmpLog binary.
struct server {
  struct control_server *shared;
  struct control_status *status;
  bool is_cmplog;
  volatile bool is_gone;   // The engine has closed the pipes, perhaps in a signal handler.
  uint64_t limit_ns;       // For the current request.
  uint64_t now_ns;         // When it came.
  enum control_mode mode;  // The supervisor's, as of the latest input.
  uint32_t repeats;        // Of that input.
  struct coverage coverage;
  struct stock stock;
  struct workers workers;
};

// NULL unless this process is the engine of a campaign.
extern struct control *control;

static inline uint64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t now_ns(void) { return clock_ns(CLOCK_MONOTONIC); }

static inline void timing_add(struct control_timing *timing, uint64_t since_ns) {
  timing->nanoseconds += now_ns() - since_ns;
  timing->runs++;
}

// Whether the code at `address` is the engine's own, and not that of a mutator or a library.
bool server_is_engine_code(const void *address);
