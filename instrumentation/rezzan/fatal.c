#include "rezzan/fatal.h"

#include "base/syscall.h"
#include "base/text.h"

// The engine takes a signal for a crash, and so it does the statuses of LSan and MSan.
_Noreturn static void leave(void) {
  for (;;) raw_syscall(SYS_exit_group, 1);
}

void fatal(const char *format, ...) {
  char text[1000];
  va_list arguments;
  va_start(arguments, format);
  text_vformat(text, sizeof text, format, arguments);
  va_end(arguments);
  text_print(2, "ReZZan: error: %s\n", text);
  leave();
}

void check_failed(const char *file, int line, const char *invariant) {
  text_print(2, "afl-rewind: internal error: %s:%d: expected that %s\n", file, line, invariant);
  leave();
}
