// Shared by every case. An input's first byte chooses what the program does.
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static inline char letter(const char *path) {
  char first = 0;
  int fd = open(path, O_RDONLY);
  read(fd, &first, 1);
  close(fd);
  return first;
}

// Computes for about so long, with no clock and no call. AFL++ instruments no name with this
// prefix.
__attribute__((noinline)) static void __afl_case_work(long milliseconds) {
  for (long step = 0, value = 3; step < milliseconds * STEPS_PER_MS; step++)
    __asm__ volatile("imul %0, %0; imul %0, %0" : "+r"(value));
}
#define work_ms __afl_case_work
