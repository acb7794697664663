#include "rewind/threads/processor.h"

#include <asm/prctl.h>
#include <cpuid.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os/os.h"

// A process must ask the kernel for AMX's tiles, and that call bails.
#define TILES (3UL << 17)
#define PROTECTION_KEYS (1UL << 9)
enum { XSAVE_LEAF = 0xd, DEFAULT_MXCSR = 0x1f80 };

struct area_start {
  _Alignas(UNITS_ALIGNMENT) uint32_t x87_control[6];
  uint32_t mxcsr, mxcsr_mask;
  uint8_t registers[480];
  uint64_t components, must_be_zero[7];
};

static uint64_t components;
static size_t area_bytes;
static uint32_t mxcsr_mask;
static bool has_base_instructions;

bool processor_start(void) {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  if (!(ecx & bit_OSXSAVE)) return false;
  __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  components = eax & ~TILES;
  area_bytes = sizeof(struct area_start);
  for (unsigned component = 2; components >> component; component++) {
    if (!(components >> component & 1)) continue;
    __cpuid_count(XSAVE_LEAF, component, eax, ebx, ecx, edx);
    area_bytes = max_size(area_bytes, round_up(ebx + eax, UNITS_ALIGNMENT));
  }
  struct area_start legacy = {0};
  __asm__("fxsave64 %0" : "=m"(legacy));
  mxcsr_mask = legacy.mxcsr_mask;
  has_base_instructions = os_can_write_bases();
  return area_bytes <= UNITS_MOST_BYTES;
}

size_t units_bytes(void) { return area_bytes; }
uint64_t units_components(void) { return components; }

void units_save(void *area) {
  __asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(components), "d"(0) : "memory");
}

static void load(const void *area, uint64_t wanted) {
  __asm__ volatile("xrstor64 (%0)" : : "r"(area), "a"(wanted), "d"(0) : "memory");
}

void units_load(const void *area) { load(area, components); }

bool units_are_valid(const void *area) {
  const struct area_start *start = area;
  uint64_t stray = (start->components & ~components) | (start->mxcsr & ~mxcsr_mask);
  for (size_t i = 0; i < COUNT_OF(start->must_be_zero); i++) stray |= start->must_be_zero[i];
  return !stray;
}

// The processor may touch all of an area, even one that holds no component.
void units_reset(void) {
  static union {
    struct area_start start;
    char bytes[UNITS_MOST_BYTES];
  } initial;
  initial.start.mxcsr = DEFAULT_MXCSR;
  load(&initial, components & ~PROTECTION_KEYS);
}

void bases_read(uintptr_t *fs, uintptr_t *gs) {
  if (has_base_instructions) {
    __asm__ volatile("rdfsbase %0; rdgsbase %1" : "=r"(*fs), "=r"(*gs));
  } else {
    raw_syscall(SYS_arch_prctl, ARCH_GET_FS, fs);
    raw_syscall(SYS_arch_prctl, ARCH_GET_GS, gs);
  }
}

void bases_write(uintptr_t fs, uintptr_t gs) {
  static uintptr_t written_fs;
  if (has_base_instructions) {
    __asm__ volatile("wrfsbase %0; wrgsbase %1" : : "r"(fs), "r"(gs) : "memory");
  } else if (fs != written_fs) {
    // Here the target cannot set a base itself, so only FS differs, and only between threads.
    raw_syscall(SYS_arch_prctl, ARCH_SET_FS, written_fs = fs);
  }
}
