// The engine discards what its target prints, and with it what ReZZan says about its settings.
#pragma once

// If `target` is a ReZZan build, has it read its settings where the user sees the result. Ends the
// command if they are bad. None of the program's own work is started.
void sanitizer_check_options(const char *target);
