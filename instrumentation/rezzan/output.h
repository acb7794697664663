// Where reports go: to log_path, or else to stderr as it is now and as it was at the start.
#pragma once

#include <stddef.h>

void output_init(void);

// Callers hold the printer.
void output_write(const char *text, size_t bytes);

// Call before `descriptor` is closed or replaced.
void output_before_closing(int descriptor);
