// Where reports go: to log_path, or else to stderr as it is now and as it was at the start.
#pragma once

// Call before `descriptor` is closed or replaced.
void output_before_closing(int descriptor);
