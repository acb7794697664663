#include "rewind/gate/vdso.h"

#include <elf.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os/os.h"

// movabs $target, %rax; jmp *%rax
struct __attribute__((packed)) jump {
  uint8_t load[2];
  void (*target)(void);
  uint8_t go[2];
};

static const struct {
  const char *name;
  void (*replacement)(void);
} functions[] = {
    {"__vdso_clock_gettime", vdso_clock_gettime}, {"__vdso_clock_getres", vdso_clock_getres},
    {"__vdso_gettimeofday", vdso_gettimeofday},   {"__vdso_time", vdso_time},
    {"__vdso_getrandom", vdso_getrandom},
};

// The vDSO is mapped whole, section headers included, and is linked at address 0.
struct image {
  char *start;
  size_t bytes;
  const Elf64_Sym *symbols, *symbols_end;
  const char *names;
};

static struct image read_image(char *start) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(start + header->e_shoff);
  struct image image = {.start = start};
  image.bytes = round_up(header->e_shoff + header->e_shnum * sizeof *sections, PAGE_BYTES);
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    if (section->sh_type != SHT_DYNSYM) continue;
    image.symbols = (const Elf64_Sym *)(start + section->sh_offset);
    image.symbols_end = image.symbols + section->sh_size / sizeof(Elf64_Sym);
    image.names = start + sections[section->sh_link].sh_offset;
  }
  return image;
}

// A jump may be longer than its function, since the helpers that follow that are dead anyway.
static bool patch_function(const struct image *image, uintptr_t offset, void (*target)(void)) {
  const struct jump jump = {{0x48, 0xb8}, target, {0xff, 0xe0}};
  for (const Elf64_Sym *other = image->symbols; other < image->symbols_end; other++)
    if (other->st_value > offset && other->st_value < offset + sizeof jump) return false;
  bytes_copy(image->start + offset, &jump, sizeof jump);
  return true;
}

static bool patch_functions(const struct image *image) {
  for (const Elf64_Sym *symbol = image->symbols; symbol < image->symbols_end; symbol++)
    for (size_t i = 0; i < COUNT_OF(functions); i++)
      if (string_equal(image->names + symbol->st_name, functions[i].name) &&
          !patch_function(image, symbol->st_value, functions[i].replacement))
        return false;
  return true;
}

static bool protect(const struct image *image, int protection) {
  return raw_syscall(SYS_mprotect, image->start, image->bytes, protection) == 0;
}

bool vdso_patch(void) {
  char *start = (char *)os_auxiliary_value(AT_SYSINFO_EHDR);
  if (!start) return true;
  struct image image = read_image(start);
  return protect(&image, PROT_READ | PROT_WRITE) && patch_functions(&image) &&
         protect(&image, PROT_READ | PROT_EXEC);
}
