// String comparisons. They read up to the first difference, and libc does not tell where that is,
// so they are the one family that does its own work.

#include <ctype.h>
#include <emmintrin.h>
#include <strings.h>
#include <wctype.h>

#include "rezzan/intercept/intercept.h"
#include "rezzan/intercept/libfuzzer.h"

SPECIALIZED bool vector_fits_page(const char *address) {
  return (uintptr_t)address % PAGE_BYTES <= PAGE_BYTES - sizeof(__m128i);
}

// The index of the first byte that differs or ends both strings, or else `last`.
SPECIALIZED size_t deciding_index(const char *left, const char *right, size_t last) {
  size_t index = 0;
  while (index < last) {
    if (vector_fits_page(left + index) && vector_fits_page(right + index)) {
      __m128i a = _mm_loadu_si128((const __m128i *)(left + index));
      __m128i b = _mm_loadu_si128((const __m128i *)(right + index));
      __m128i zero_where_decided = _mm_and_si128(_mm_cmpeq_epi8(a, b), a);
      unsigned decided = _mm_movemask_epi8(_mm_cmpeq_epi8(zero_where_decided, _mm_setzero_si128()));
      if (decided) return min_size(index + __builtin_ctz(decided), last);
      index += sizeof(__m128i);
    } else {
      if (left[index] != right[index] || !left[index]) return index;
      index++;
    }
  }
  return last;
}

__attribute__((noinline)) static void check_strictly(const void *left, const void *right,
                                                     size_t count, size_t unit) {
  checked_length(left, count, unit);
  checked_length(right, count, unit);
}

// Judges a comparison of at most `count` units that the one at `index` decided.
SPECIALIZED void check_compared(const void *left, const void *right, size_t index, size_t count,
                                size_t unit) {
  if (strings_are_strict())
    check_strictly(left, right, count, unit);
  else
    check_both(left, right, (index + 1) * unit);
}

SPECIALIZED int compare(const char *left, const char *right, size_t count) {
  if (!count) return 0;
  size_t index = deciding_index(left, right, count - 1);
  check_compared(left, right, index, count, NARROW);
  return (unsigned char)left[index] - (unsigned char)right[index];
}

INTERCEPTOR(int, strcmp, const char *left, const char *right) {
  return TELL_LIBFUZZER(strcmp, compare(left, right, UNLIMITED), left, right);
}

INTERCEPTOR(int, strncmp, const char *left, const char *right, size_t count) {
  return TELL_LIBFUZZER(strncmp, compare(left, right, count), left, right, count);
}

SPECIALIZED int compare_folded(const char *left, const char *right, size_t count) {
  if (!count) return 0;
  const int32_t *lower = *__ctype_tolower_loc();
  const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
  size_t index = 0;
  while (index < count - 1 && a[index] && lower[a[index]] == lower[b[index]]) index++;
  check_compared(left, right, index, count, NARROW);
  return lower[a[index]] - lower[b[index]];
}

INTERCEPTOR(int, strcasecmp, const char *left, const char *right) {
  return TELL_LIBFUZZER(strcasecmp, compare_folded(left, right, UNLIMITED), left, right);
}

INTERCEPTOR(int, strncasecmp, const char *left, const char *right, size_t count) {
  return TELL_LIBFUZZER(strncasecmp, compare_folded(left, right, count), left, right, count);
}

SPECIALIZED void check_wide(const wchar_t *left, const wchar_t *right, size_t count, bool folds) {
  if (!count) return;
  size_t index = 0;
  while (index < count - 1 && left[index] &&
         (folds ? towlower(left[index]) == towlower(right[index]) : left[index] == right[index]))
    index++;
  check_compared(left, right, index, count, WIDE);
}

INTERCEPTOR(int, wcscmp, const wchar_t *left, const wchar_t *right) {
  check_wide(left, right, UNLIMITED, false);
  return REAL(wcscmp)(left, right);
}

INTERCEPTOR(int, wcsncmp, const wchar_t *left, const wchar_t *right, size_t count) {
  check_wide(left, right, count, false);
  return REAL(wcsncmp)(left, right, count);
}

INTERCEPTOR(int, wcscasecmp, const wchar_t *left, const wchar_t *right) {
  check_wide(left, right, UNLIMITED, true);
  return REAL(wcscasecmp)(left, right);
}

INTERCEPTOR(int, wcsncasecmp, const wchar_t *left, const wchar_t *right, size_t count) {
  check_wide(left, right, count, true);
  return REAL(wcsncasecmp)(left, right, count);
}

// Collation may weigh any part of the strings.

INTERCEPTOR(int, strcoll, const char *left, const char *right) {
  check_string(left);
  check_string(right);
  return REAL(strcoll)(left, right);
}

INTERCEPTOR(int, wcscoll, const wchar_t *left, const wchar_t *right) {
  check_wide_string(left);
  check_wide_string(right);
  return REAL(wcscoll)(left, right);
}
