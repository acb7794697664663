// How the server and its worker wait for each other: asleep on a futex, or by yielding the core.
//
// On one core, yielding saves two wake-ups, which is a large part of a short run. But it hands a
// whole time slice to anybody else who wants that core, and some kernels come straight back to the
// one who yields. So the two ways are timed against each other, now and then, in alternating turns.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Starts as {0}.
struct pacing {
  bool yields, is_comparing;
  uint32_t requests;  // In the current turn.
  uint32_t rounds, wins;
  uint64_t turn_began_ns, sleeping_turn_ns;
  uint64_t compare_at_ns, pause_ns;
};

// At each request that the worker is to answer. Returns whether both sides should yield.
bool pacing_choose(struct pacing *pacing, uint64_t now_ns, bool (*is_on_one_core)(void));
