// Spins on a word from a dictionary, and leaves a mark when SIGUSR1 ends that. With LOOP it is a
// harness that cannot be rewound, so it keeps its loop.
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void leave(int number) {
  close(open("signalled", O_CREAT | O_WRONLY, 0600));
  _exit(0);
}

static void consume(void) {
  char text[8] = "";
  if (read(STDIN_FILENO, text, sizeof text) < 5 || memcmp(text, "STALL", 5) != 0) return;
  while (*(volatile char *)text) continue;
}

int main(void) {
  signal(SIGUSR1, leave);
#ifdef LOOP
  if (fork() == 0) _exit(0);
  __AFL_INIT();
  while (__AFL_LOOP(1000)) consume();
#else
  consume();
#endif
  return 0;
}
