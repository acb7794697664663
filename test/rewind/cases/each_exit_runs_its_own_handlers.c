// exit and err run atexit handlers, quick_exit runs its own, _exit runs none.
#include "check.h"

#include <err.h>

enum { RETURN, EXIT, ERR, QUICK, IMMEDIATE };
static volatile int way = -1, calls;

static void on_normal(int status, void *unused) {
  CHECK(way <= ERR && status == way && calls++ == 0);
}

static void on_last(void) { CHECK(way <= ERR && calls++ == 1); }
static void on_quick(void) { CHECK(way == QUICK && calls++ == 0); }

static void leave(int depth) {
  if (depth > 0) leave(depth - 1);
  if (way == EXIT) exit(EXIT);
  if (way == ERR) err(ERR, "giving up");
  if (way == QUICK) quick_exit(QUICK);
  if (way == IMMEDIATE) _exit(IMMEDIATE);
}

int main(int argc, char **argv) {
  CHECK(way == -1 && calls == 0);
  CHECK(atexit(on_last) == 0 && on_exit(on_normal, NULL) == 0);
  CHECK(at_quick_exit(on_quick) == 0);
  way = first_byte(argv[1]) % 5;
  leave(3);
  return RETURN;
}
