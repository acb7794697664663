#include "rewind/worker/registers.h"

#include <cpuid.h>

#include "rewind/os/zone.h"
#include "rewind/os/os.h"
#include "rewind/run/frame.h"

// Everything but AMX's tiles, which a process must ask the kernel for; that call bails.
#define COMPONENTS (~(3U << 17))
enum { XSAVE_LEAF = 0xd };

static struct frame saved_frame;
static void *saved_units;
static bool has_bases;
static uint64_t saved_fs, saved_gs;

const char *registers_save(void) {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
    return "the processor has no XSAVE";
  __cpuid_count(XSAVE_LEAF, 0, eax, ebx, ecx, edx);
  saved_units = zone_map(ebx);
  if (!saved_units) return "the -m limit leaves no room for a snapshot";
  __asm__ volatile("xsave64 (%0)" : : "r"(saved_units), "a"(COMPONENTS), "d"(0) : "memory");
  saved_frame = target_frame;
  has_bases = os_can_write_bases();
  if (has_bases) __asm__ volatile("rdfsbase %0; rdgsbase %1" : "=r"(saved_fs), "=r"(saved_gs));
  return NULL;
}

void registers_restore(void) {
  target_frame = saved_frame;
  if (has_bases) __asm__ volatile("wrfsbase %0; wrgsbase %1" : : "r"(saved_fs), "r"(saved_gs));
  __asm__ volatile("xrstor64 (%0)" : : "r"(saved_units), "a"(COMPONENTS), "d"(0) : "memory");
}
