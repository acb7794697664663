// Hands the inputs that appear in a folder of the engine's to the runtime's audits, oldest first.
#pragma once

#include "common/string_list.h"
#include "control.h"

// Starts as {.folder = PATH}.
struct audit_feed {
  char *folder;
  struct string_list waiting;  // File names, by falling id.
  uint64_t next_id;            // Lower ids have been listed already.
  uint64_t next_scan_ms;
};

// Posts the next input, unless there is none or the runtime has yet to take the previous one.
void audit_feed_step(struct audit_feed *feed, struct control *control, uint64_t now_ms);
