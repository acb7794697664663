#include "fuzz/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/engine_environment.h"

// The engine may be in the middle of a frame, in any colour and with its line-drawing characters
// on. Saving the cursor saves those too.
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define PLAIN_TEXT "\017\033[0m"
#define ERASE_TOP_ROW "\033[H\033[2K"

enum { SCREEN_ROWS = 25 };

static char latest[1024];
static bool is_on_screen;

static void draw_top_row(void) {
  struct winsize size = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  // In a lower window the screen scrolls, and no row is free.
  if (size.ws_row && size.ws_row < SCREEN_ROWS) return;
  int width = size.ws_col ? size.ws_col - 1 : 79;
  // Cut between characters, not inside one.
  while (width > 0 && width < (int)sizeof latest && (latest[width] & 0xc0) == 0x80) width--;
  dprintf(STDOUT_FILENO, SAVE_CURSOR PLAIN_TEXT ERASE_TOP_ROW "%.*s" RESTORE_CURSOR, width, latest);
}

void console_log(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(latest, sizeof latest, format, arguments);
  va_end(arguments);
  if (is_on_screen)
    draw_top_row();
  else
    dprintf(STDOUT_FILENO, "%s\n", latest);
}

void console_keep_on_screen(void) {
  is_on_screen = isatty(STDOUT_FILENO) && !engine_flag("AFL_NO_UI");
  if (is_on_screen) draw_top_row();
}

void console_leave_screen(void) { is_on_screen = false; }
