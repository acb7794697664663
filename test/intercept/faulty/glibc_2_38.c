// Functions of glibc 2.38 and later. With _GNU_SOURCE, the other cases of strtol and scanf then
// call the __isoc23_ forms.

#include "cases.h"

#if __GLIBC_PREREQ(2, 38)
CASE(strlcpy_to, WRITE, char *p = tight(3); strlcpy(p, HIDE("abcd"), 3) == 4 && same(p, "ab"))
CASE(strlcpy_overstated_size, VALID, HIDE(strlcpy)(block(3), "ab", 99) == 2)
CASE(strlcpy_measures_its_source, READ, strlcpy(block(2), open_text("abcd"), 2) == 4)
CASE(strlcpy_without_room, VALID, HIDE(strlcpy)(block(0), "ab", 0) == 2)
CASE(strlcat_to, WRITE, char *p = tight(4); *p = 'a';
     strlcat(p, HIDE("bcd"), 4) == 4 && same(p, "abc"))
CASE(strlcat_full, READ, strlcat(raw("ab"), HIDE("c"), 2 + bad) == 3)
CASE(wcslcpy_to, WRITE, wchar_t *p = wide_tight(3);
     wcslcpy(p, L"abcd", 3) == 4 && wide_same(p, L"ab"))
CASE(strtol_binary, READ, strtol(open_text("0b11"), NULL, 0) == 3)
CASE(sscanf_binary, WRITE, int *p = TIGHT(int); sscanf("0b11", "%i", p) == 1 && *p == 3)
CASE(sscanf_exact_width, WRITE, sscanf("1 2", HIDE("%w8d %wf16d"), ONE(char), TIGHT(long)) == 2)
CASE(printf_exact_width, READ, printf(HIDE("%w32d%s"), 1, open_text("a")) == 2)
#endif
