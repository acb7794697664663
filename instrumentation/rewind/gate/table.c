#include "rewind/gate/table.h"

#include "base/syscall.h"
#include "rewind/calls/clocks.h"
#include "rewind/calls/credentials.h"
#include "rewind/calls/fork.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/kernel_files.h"
#include "rewind/calls/memory.h"
#include "rewind/calls/node_policy.h"
#include "rewind/calls/process.h"
#include "rewind/calls/random.h"
#include "rewind/calls/seccomp.h"
#include "rewind/calls/segments.h"
#include "rewind/calls/signals.h"
#include "rewind/calls/threads.h"
#include "rewind/calls/timers.h"
#include "rewind/calls/waits.h"
#include "rewind/memory/heap.h"
#include "rewind/run/run.h"

#define ALWAYS(name, handler, class) [SYS_##name] = {handler, CONTROL_##class, .needs_run = false},
#define IN_RUN(name, handler, class) [SYS_##name] = {handler, CONTROL_##class, .needs_run = true},
#define FILES(name, how) [SYS_##name] = {NULL, CONTROL_PASSED, .is_in_vfs = true, .traits = (how)},
#define KERNEL_FILES(name, how) [SYS_##name] = {NULL, CONTROL_PASSED, .traits = (how)},
#define BAILS(name, code, text) [SYS_##name] = {.reason = WHY_##code, .phrase = (text)},

static const struct call_rule rules[CONTROL_SYSCALLS] = {
#include "base/calls.inc"
};

const struct call_rule *call_rule(long number) {
  static const struct call_rule unlisted;
  return (unsigned long)number < COUNT_OF(rules) ? &rules[number] : &unlisted;
}
