// The worker's side of the link. include/worker_link.h has the protocol.
#pragma once

#include <stdnoreturn.h>

#include "worker_link.h"

struct order {
  enum link_task task;
  uint32_t input_bytes;
  bool must_revalidate;
};

// The order to start is the one that the link holds now.
void handoff_start(struct link *link, uint32_t input_capacity);
void handoff_pass_fork(void);
void handoff_report_snapshot(uint64_t startup_ns);
noreturn void handoff_refuse(enum reason_code reason, const char *phrase);

struct order handoff_await_order(void);

// Neither preparing nor rewinding counts against the run's time limit.
void handoff_begin_preparing(void);
void handoff_end_preparing(void);
void handoff_begin_rewinding(void);

void handoff_name_changed_file(const char *path);
void handoff_report(enum link_outcome outcome, int status, bool is_spent);
