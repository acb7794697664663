// The files in OUT/NAME/draws, whose format docs/profile-mode.md describes.
#pragma once

#include <stdio.h>

#include "server/server.h"

void draws_file_write(FILE *stream, const struct recipe *recipe);

// Returns false unless the stream holds a whole file of a known version.
bool draws_file_read(FILE *stream, struct recipe *recipe);
