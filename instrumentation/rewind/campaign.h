// The runtime's side of the control block. Plain runs do not have it mapped.
#pragma once

#include <stdnoreturn.h>

#include "control.h"

struct campaign {
  struct control *control;
  struct control_status *status;
  struct control_observations *observations;
  bool is_cmplog;
  int server_pid;
};

extern struct campaign campaign;

// Returns false unless `segment_id` names the control block of the engine that started us.
bool campaign_join(const char *segment_id, bool is_cmplog);

// Gives up rewinding for good, and tells the supervisor why.
void campaign_refuse(const char *reason);
bool campaign_is_refused(void);

// Ends this process where stock AFL++ would stop too. A server leaves the reason for the
// supervisor.
noreturn void campaign_fail(const char *reason);

// In a worker: leaves only the observations open to the target's stray writes.
void campaign_protect(void);

static inline void campaign_count(struct control_timing *timing, uint64_t nanoseconds) {
  timing->nanoseconds += nanoseconds;
  timing->runs++;
}
