// Memory that the program has made unreadable, inside its own objects.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>

#include "cases.h"

enum { PAGE = 4096 };

static char global[2 * PAGE] __attribute__((aligned(PAGE)));

static char *heap(void) { return aligned_alloc(PAGE, 2 * PAGE); }

// Whether calls treat `guard`, and the bytes just before it, as libc does.
static bool respects(char *guard) {
  memset(guard - 8, '/', 8);
  bool is_refused =
      faults(read(file_with("a"), guard, 1)) && faults(write(file_with(""), guard, 1)) &&
      write(null_file(), guard - 1, 99) == 99 && faults(stat(guard - 8, ONE(struct stat))) &&
      faults(stat("/", (struct stat *)(guard - 8))) && faults(uname((struct utsname *)guard)) &&
      faults(readv(file_with("a"), (struct iovec *)guard, 1));
  return is_refused && read(file_with("ab"), guard - 2, 99) == 2 &&
         sscanf("ab cdefgh", "%s", guard - 3) == 1 && snprintf(guard - 3, 99, "%d", 12) == 2 &&
         fgets(guard - 3, 99, stream_with("ab"));
}

static bool respects_protection(char *pages) {
  return !mprotect(pages + PAGE, PAGE, PROT_NONE) && respects(pages + PAGE) &&
         !mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
}

CASE(guard_in_a_global, VALID, respects_protection(global))
CASE(guard_in_a_block, VALID, respects_protection(heap()))
CASE(guard_in_a_large_block, VALID, respects_protection(aligned_alloc(PAGE, 1 << 20)))
CASE(guard_in_a_frame, VALID, char local[3 * PAGE];
     respects_protection(local + -(uintptr_t)local % PAGE))
CASE(guard_by_system_call, VALID, char *p = heap() + PAGE;
     !syscall(SYS_mprotect, p, PAGE, PROT_NONE) && respects(p))
CASE(guard_by_mapping, VALID, char *p = heap() + PAGE;
     mmap(p, PAGE, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == p && respects(p))
CASE(guard_by_unmapping, VALID, char *p = heap() + PAGE; !munmap(p, PAGE) && respects(p))
// MADV_GUARD_INSTALL, which kernels before 6.13 refuse.
CASE(guard_by_advice, VALID, char *p = heap() + PAGE;
     madvise(p, PAGE, 102) ? errno == EINVAL : respects(p))
CASE(
    many_guards, VALID, bool right = true; for (int i = 0; i < 40; i++) {
      char *p = heap() + PAGE;
      right &= !mprotect(p, PAGE, PROT_NONE) && respects(p);
    } right)
CASE(overflow_beside_a_guard, WRITE, char *p = tight(3);
     !mprotect(heap(), PAGE, PROT_NONE) && read(file_with("abc"), p, 3) == 3)
