// The first byte of the input picks a fault, or a way to use memory that a later fault could hide
// in.
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

static int recurse(volatile char *caller) {
  volatile char frame[512] = {caller[0]};
  return recurse(frame) + frame[1];
}

static volatile char *map(size_t bytes) {
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int scribble_on_library(struct dl_phdr_info *info, size_t size, void *fill) {
  if (!strstr(info->dlpi_name, "/fd/") && !strstr(info->dlpi_name, "librewind")) return 0;
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    char *start = (char *)info->dlpi_addr + segment->p_vaddr;
    // The loader reads the dynamic section at exit, so that stays.
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
      memset(start + segment->p_filesz, *(char *)fill, segment->p_memsz - segment->p_filesz);
  }
  return 0;
}

// read() writes wherever it can, and fails where nothing is mapped.
static void scribble_on_zone(const char *source) {
  int fd = open(source, O_RDONLY);
  for (int part = 0; part < 2; part++)
    for (long page = 0; page < 2048; page++)
      read(fd, (char *)0x6a5a00000000 + ((long)part << 30) + page * PAGE, PAGE);
}

int main(int argc, char **argv) {
  char input[2] = {0};
  volatile char *block = NULL;
  free(malloc(1));
  read(open(argv[1], O_RDONLY), input, sizeof input);
  switch (input[0]) {
    case 'G': memset(sbrk(64 * PAGE), 1, 64 * PAGE); break;
    case 'b': ((volatile char *)sbrk(0))[2 * PAGE] = 1; break;
    case 't':
      block = sbrk(8 * PAGE);
      sbrk(-8 * PAGE);
      return block[4 * PAGE];
    case 'u':
      block = map(1 << 20);
      munmap((void *)block, 1 << 20);
      return block[PAGE];
    case 'F':
      mmap((void *)0x234500000000, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      break;
    case 'f': return *(volatile char *)0x234500000000;
    case 'n': return *block;
    case 'c': *(volatile char *)"constant" = 1; break;
    case 's': return recurse(input);
    case 'a': abort();
    case 'i': __builtin_trap();
    case 'z': return argc / (argc - 2);
    case 'k': raise(SIGKILL); break;
    case 'p': raise(SIGPIPE); break;
    case 'y': raise(SIGSYS); break;
    case 'L': dl_iterate_phdr(scribble_on_library, &input[1]); break;
    case 'Z': scribble_on_zone(input[1] ? "/dev/urandom" : "/dev/zero"); break;
    case 'H':
      for (;;) input[1] = *(volatile char *)input;
    case 'M': memset((void *)map(50 << 20), 1, 50 << 20); return map(150 << 20) == MAP_FAILED;
    case 'X': return 42;
  }
  return 0;
}
