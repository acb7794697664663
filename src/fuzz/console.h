// The supervisor's lines on the standard output that it shares with the engine.
#pragma once

#include <stdbool.h>

#include "common/message.h"

// Lines scroll with the engine's log until its status screen is up. From then on the latest stands
// in the top row, which the engine leaves empty.
PRINTF_LIKE void console_log(const char *format, ...);

// Call this about once a second after the dry run: the engine clears the screen without notice.
void console_keep_on_screen(void);

// The engine has left its status screen.
void console_leave_screen(void);
