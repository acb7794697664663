#include "rewind/calls/waits.h"

#include <linux/futex.h>

#include "rewind/run/run.h"

long waits_directly(const struct call *call) {
  (void)call;
  return run.phase == PHASE_START_UP ? CALL_NEEDS_INPUT : CALL_DIRECT;
}

// One-time initializers wake their waiters, of which a single thread has none.
long waits_futex(const struct call *call) {
  if ((int)call->arg[1] == FUTEX_WAKE_PRIVATE && call->arg[0] % sizeof(int) == 0) return 0;
  return waits_directly(call);
}
