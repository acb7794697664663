// The profile's sections on where the snapshot was taken, and where runs bailed.
#pragma once

#include <stdio.h>

#include "control.h"

// `bail_rows` are the indexes in seen->bails of the rows that [bails] has.
void scenes_write(const struct control_observations *seen, const uint32_t *bail_rows,
                  uint32_t bail_count, FILE *stream);
