// Functions of glibc 2.43 and later.

#include "cases.h"

#if __GLIBC_PREREQ(2, 43)
CASE(free_sized_frees, FREED, char *p = text("ab"); if (bad) free_sized(p, 3); same(p, "ab"))
CASE(free_sized_size, FREE_SIZE, free_sized(NULL, 9); free_sized(block(5), 5 + bad); true)
CASE(free_aligned_sized_size, FREE_SIZE,
     free_aligned_sized(HIDE(aligned_alloc)(64, 128), 64, 128 >> bad);
     true)
CASE(memset_explicit_to, WRITE, HIDE(memset_explicit)(tight(3), 1, 3))
#endif
