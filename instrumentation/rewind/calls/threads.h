// The calls that start, end and set up threads. Each handler is named after its call.
#pragma once

#include "base/call.h"

// clone and clone3.
long threads_clone(const struct call *call);
long threads_exit(const struct call *call);

long threads_gettid(const struct call *call);
long threads_set_tid_address(const struct call *call);
long threads_set_robust_list(const struct call *call);
long threads_get_robust_list(const struct call *call);
long threads_rseq(const struct call *call);
long threads_membarrier(const struct call *call);
long threads_sched_getaffinity(const struct call *call);
long threads_sched_setaffinity(const struct call *call);

// The options of prctl that concern one thread.
long threads_set_name(const struct call *call);
long threads_get_name(const struct call *call);
long threads_get_tid_address(const struct call *call);

// The process goes on as the child of the fork in target_frame, whose pid is run.pid. See fork(2):
// it has only the current thread, and no timer or pending signal.
void threads_pass_fork(void);
