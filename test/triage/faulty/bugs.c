// The first byte of the input chooses a bug. The input is the last argument, or standard input.

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile size_t five = 5;

NOINLINE void write_past(volatile char *block) { block[five] = 1; }
NOINLINE void copy_past(char *block) { memcpy(block, "12345678", five + 1); }
NOINLINE void fill_past(char *block) { memset(block, 0, five + 1); }
NOINLINE int read_freed(volatile char *block) {
  free((void *)block);
  return block[0];
}
NOINLINE void fail_assertion(void) { assert(five == 4); }
NOINLINE void *write_null(void *null) { return *(void *volatile *)null = NULL; }
NOINLINE size_t recurse(size_t depth) { return five ? recurse(depth + 1) * five + depth : 0; }

NOINLINE void spin(int letter) {
  while (letter == 'L' && five) __asm__ volatile("pause");
  while (five < 9) __asm__ volatile("nop; pause");
}

NOINLINE void *wait_for_ever(void *unused) {
  for (;;) pause();
}

static void run_thread(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  pthread_join(thread, NULL);
}

static void become_daemon(void) {
  if (fork() == 0) {
    setsid();
    FILE *file = fopen("pid", "w");
    fprintf(file, "%d", getpid());
    fclose(file);
  }
  sleep(600);
}

static int has_needle(FILE *file) {
  static char text[4096];
  fread(text, 1, sizeof text - 1, file);
  return strstr(text, "needle") != NULL;
}

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[argc - 1] : getenv("FIXED_INPUT");
  if (path && strncmp(path, "--input=", 8) == 0) path += 8;
  if (argc > 2 && strcmp(argv[1], "two\nlines 'quoted' $HOME") != 0) return 3;
  FILE *file = path ? fopen(path, "r") : stdin;
  if (!file) return 2;
  char *block = malloc(5);
  int letter = fgetc(file);
  if (letter == 'Q' && freopen("/dev/null", "w", stderr)) letter = fgetc(file);
  if (letter == '?') letter = has_needle(file) ? 'C' : 'W';
  switch (letter) {
    case 'N': write_null(NULL); break;
    case 'T': run_thread(write_null); break;
    case 'R': return recurse(0);
    case 'L':
    case 'M': spin(letter); break;
    case 'J': run_thread(wait_for_ever); break;
    case 'P':  // With the needle, so that no mutation leaves a daemon behind.
      if (has_needle(file)) become_daemon();
      break;
    case 'B': write_past(malloc(five << 26)); break;
    case 'Y':
      for (;;) fprintf(stderr, "%4000d\n", 1);
    case 'W': write_past(block); break;
    case 'C': copy_past(block); break;
    case 'S': fill_past(block); break;
    case 'F': return read_freed(block);
    case 'A': fail_assertion(); break;
    case 'K': raise(SIGKILL); break;
    case 'E': return 42;
    case 'H': sleep(600); break;
    case 'D':
      unlink(path);
      write_past(block);
      break;
  }
  return 0;
}
