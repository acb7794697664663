#include "cases.h"

// Through a pointer, or the compiler would turn these into its own intrinsics.
CASE(memcpy_to, WRITE, same(HIDE(memcpy)(tight(6), "hello", 6), "hello"))
CASE(memcpy_from, READ, same(HIDE(memcpy)(block(6), open_text("hello"), 6), "hello"))
CASE(memcpy_negative, NEGATIVE, HIDE(memcpy)(block(8), block(8), 0L - bad))
CASE(memcpy_overlap, OVERLAP, char *p = block(16); HIDE(memcpy)(p, p + 8 - bad, 8))
CASE(memcpy_onto_itself, VALID, char *p = text("same"); same(HIDE(memcpy)(p, p, 5), "same"))
CASE(memcpy_nothing, VALID, HIDE(memcpy)(HIDE((char *)0), WILD, 0) == NULL)
CASE(mempcpy_to, WRITE, char *p = tight(6); HIDE(mempcpy)(p, "hello", 6) == p + 6)
CASE(memmove_to, WRITE, char *p = text("abcd"); same(HIDE(memmove)(p + 1 + bad, p + 1, 4), "bcd"))
CASE(memmove_underflow, READ, int *p = block(400); HIDE(memmove)(block(400), p - 8 * bad, 400))
CASE(memccpy_to, WRITE, char *p = tight(3); memccpy(p, raw("ab:"), ':', 99) == p + 3)
CASE(memccpy_from, READ, !memccpy(block(9), tight(5), ':', 5))
CASE(memset_to, WRITE, ((char *)HIDE(memset)(tight(13), 7, 13))[12] == 7)
CASE(memset_large, WRITE, HIDE(memset)(tight(1 << 20), 7, 1 << 20))
CASE(bcopy_to, WRITE, char *p = tight(3); HIDE(bcopy)("ab", p, 3); same(p, "ab"))
CASE(bzero_to, WRITE, char *p = open_text("ab"); HIDE(bzero)(p, 3); !p[1])
CASE(explicit_bzero_to, WRITE, char *p = open_text("ab"); explicit_bzero(p, 3); !p[1])

CASE(memcmp_left, READ, memcmp(open_text("abc"), HIDE("abd"), 4) < 0)
CASE(memcmp_right_after_difference, READ, memcmp(HIDE("xbc"), open_text("abc"), 4) > 0)
CASE(bcmp_freed, FREED, !bcmp(freed(text("abc")), HIDE("abc"), 4))
CASE(memchr_missing, READ, !memchr(tight(9), 'x', 9))
CASE(memchr_found_early, VALID, char *p = raw("abc"); memchr(p, 'c', 999) == p + 2)
CASE(rawmemchr_open, READ, char *p = open_text("abc"); rawmemchr(p, 0) == p + 3)
CASE(memrchr_end, READ, char *p = open_text("abc"); memrchr(p, 'b', 4) == p + 1)
CASE(memrchr_found_early, READ, char *p = raw("abc"); memrchr(p - bad, 'c', 3 + bad) == p + 2)
CASE(memmem_block, READ, !memmem(open_text("abc"), 4, "xy", 2))
CASE(memmem_part, READ, !memmem("some text", 9, open_text("xy"), 3))
CASE(memmem_found_early, READ, char *p = raw("abc"); memmem(p, 3 + bad, "ab", 2) == p)

CASE(wmemcpy_to, WRITE, wide_same(wmemcpy(wide_tight(3), L"ab", 3), L"ab"))
CASE(wmemcpy_wrapping_count, NEGATIVE, wmemcpy(wide_block(3), L"ab", 3 + ((size_t)bad << 62)))
CASE(wmempcpy_from, READ, wchar_t *p = wide_block(3); wmempcpy(p, wide_tight(3), 3) == p + 3)
CASE(wmemmove_to, WRITE, wide_same(wmemmove(wide_tight(3), L"ab", 3), L"ab"))
CASE(wmemset_to, WRITE, wmemset(wide_tight(5), L'x', 5)[4] == L'x')
CASE(wmemcmp_left, READ, wmemcmp(wide_open_text(L"ab"), HIDE(L"ac"), 3) < 0)
CASE(wmemchr_missing, READ, !wmemchr(wide_tight(5), L'x', 5))

static int by_first_byte(const void *left, const void *right) {
  return *(const char *)left - *(const char *)right;
}

static int by_first_byte_r(const void *left, const void *right, void *context) {
  return by_first_byte(left, right);
}

CASE(qsort_array, WRITE, char *p = open_text("b..a."); qsort(p, 2, 3, by_first_byte); *p == 'a')
CASE(qsort_r_array, WRITE, char *p = tight(6); qsort_r(p, 2, 3, by_first_byte_r, NULL); !*p)
