// The profile's list of files. It outlasts this worker, and so knows what earlier ones wrote.
#pragma once

#include <stdbool.h>

#include "control.h"

// Adds the files that are new or newly used.
void profile_update(struct control_observations *observations);

// False until the first update.
bool profile_says_written(const char *path);
