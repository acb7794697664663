// The process beside the engine that steers the rewind runtime and reports on it.
#pragma once

#include "fuzz/campaign.h"

// Forks the supervisor and returns its pid. It lives exactly as long as the calling process.
pid_t supervisor_start(const struct campaign *campaign);
