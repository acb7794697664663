// The calls that set up, send and wait for signals.
#pragma once

#include "base/call.h"

// Returns 0, or bails if RLIMIT_SIGPENDING may leave no room for another signal or timer.
long signals_check_limit(void);

long signals_sigaction(const struct call *call);
long signals_sigprocmask(const struct call *call);
long signals_sigaltstack(const struct call *call);
long signals_sigreturn(const struct call *call);
long signals_sigpending(const struct call *call);
long signals_sigtimedwait(const struct call *call);
long signals_sigsuspend(const struct call *call);
long signals_pause(const struct call *call);

// kill, tkill, tgkill, and the two that queue a value.
long signals_kill(const struct call *call);
