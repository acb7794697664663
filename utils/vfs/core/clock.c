#include "core/clock.h"

#include <elf.h>
#include <fcntl.h>

#include "base/bytes.h"
#include "core/outcome.h"

typedef int clock_function(clockid_t clock, struct timespec *time);

static clock_function *vdso_clock;

static const char *find_vdso(void) {
  Elf64_auxv_t vector[64] = {0};
  long fd = kernel(SYS_open, "/proc/self/auxv", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return NULL;
  kernel(SYS_read, fd, vector, sizeof vector);
  kernel(SYS_close, fd);
  for (size_t i = 0; i < COUNT_OF(vector); i++)
    if (vector[i].a_type == AT_SYSINFO_EHDR) return (const char *)vector[i].a_un.a_val;
  return NULL;
}

// The vDSO is mapped whole, section headers included, and is linked at address 0.
void clock_start(void) {
  const char *image = find_vdso();
  if (!image) return;
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
  for (size_t i = 0; i < header->e_shnum; i++) {
    if (sections[i].sh_type != SHT_DYNSYM) continue;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(image + sections[i].sh_offset);
    const char *names = image + sections[sections[i].sh_link].sh_offset;
    for (size_t j = 0; j < sections[i].sh_size / sizeof *symbols; j++)
      if (string_equal(names + symbols[j].st_name, "__vdso_clock_gettime"))
        vdso_clock = (clock_function *)(image + symbols[j].st_value);
  }
}

int64_t clock_read(clockid_t clock) {
  struct timespec time = {0};
  // For the precise clocks the vDSO may make the system call itself, which would enter the gate.
  if (vdso_clock && clock == CLOCK_REALTIME_COARSE)
    vdso_clock(clock, &time);
  else
    kernel(SYS_clock_gettime, clock, &time);
  return timespec_to_ns(time);
}
