// One run of `afl-fuzz -P profile`: what is settled before the engine starts.
#pragma once

#include <sys/types.h>
#include <time.h>

#include "control.h"
#include "fuzz/engine_stats.h"
#include "fuzz/options.h"

struct campaign {
  pid_t engine_pid;
  time_t start_time;
  char *folder;                  // OUT/NAME, absolute. It may not exist yet, or be someone else's.
  struct engine_stats previous;  // What an earlier campaign left there, or zeros.
  bool is_resumed;
  int control_id;
  struct control *control;
};

// Creates and fills the control block, with this process as the engine. Writes no file.
struct campaign campaign_prepare(const struct options *options);

// Removes what an engine that has ended left behind: its targets and its shared memory.
void campaign_clean_up(const struct campaign *campaign);
