// OUT/NAME/campaign_setup: what afl-run needs to repeat a run, and the engine does not record.
#pragma once

#include "fuzz/options.h"

// Has the file written as soon as this process, by then the engine, has taken the folder. `argv` is
// the user's. A campaign with neither -P profile nor ReZZan is the engine's alone, and gets none.
void record_start(char *const *argv, const struct options *options);
