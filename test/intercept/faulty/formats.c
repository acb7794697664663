#include <printf.h>

#include "cases.h"

// Whether the format gives the text. Not inlined, so the compiler cannot see into the format.
__attribute__((noinline)) static bool gives(const char *expected, const char *format, ...) {
  char result[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(result, sizeof result, format, arguments);
  va_end(arguments);
  return same(result, expected);
}

CASE(printf_string, READ, printf("<%s>", open_text("abc")) == 5)
CASE(printf_freed, FREED, printf("%s\n", (char *)freed(text("abc"))) > 0)
CASE(printf_freed_wide, FREED, printf("%ls\n", (wchar_t *)freed(wide_text(L"abc"))) == 4)
CASE(printf_format, READ, printf(open_text("n=%d"), 1) == 3)
CASE(printf_stack, STACK, char word[4] = "abc"; word[3] = bad; printf("<%s>", HIDE(word)) == 5)
CASE(fprintf_string, READ, fprintf(null_stream(), "<%s>", open_text("abc")) == 5)
CASE(fprintf_closed_stream, FREED, FILE *stream = null_stream(); if (bad) fclose(stream);
     fprintf(stream, "%d", 1) == 1)
CASE(dprintf_string, READ, dprintf(null_file(), "<%s>", open_text("abc")) == 5)
CASE(asprintf_string, READ, char *p; asprintf(&p, "<%s>", open_text("a")) == 3 && same(p, "<a>"))
CASE(asprintf_result, WRITE, asprintf(tight(sizeof(char *)), "%d", 1) == 1)

CASE(format_precision, READ, gives("abc", bad ? "%.4s" : "%.3s", raw("abc")))
CASE(format_star_precision, READ, gives("  abc", "%*.*s", 5, 3 + bad, raw("abc")))
CASE(format_negative_precision, READ, gives("abc", "%.*s", -1, open_text("abc")))
CASE(format_zero_precision, VALID, gives("", "%.s%.0s%.*s", raw(""), raw(""), 0, raw("")))
CASE(format_null_string, VALID, gives("(null)", "%s", NULL))
CASE(format_wide_string, READ, gives("ab|cd", "%ls|%S", L"ab", wide_open_text(L"cd")))
CASE(format_wide_precision, READ, gives("ab", "%.*ls", 2 + bad, wide_raw(L"ab")))
CASE(format_wide_precision_counts_bytes, VALID,
     use_utf8() && gives("\u00e9\u00e9", "%.4ls", wide_raw(L"\u00e9\u00e9")))
CASE(format_after_every_kind, READ,
     gives("1 2 3 4 5 +6 0x7 1.5 2.5 c % (nil) end",
           "%hhd %hd %ld %lld %zu %+jd %#tx %.1f %.1Lf %c %% %p %s", 1, 2, 3L, 4LL, (size_t)5,
           (intmax_t)6, 7L, 1.5, 2.5L, 'c', NULL, open_text("end")))
CASE(format_after_many_reals, READ,
     gives("1234567891x", "%g%g%g%g%g%g%g%g%g%Lg%s", 1., 2., 3., 4., 5., 6., 7., 8., 9., 1.L,
           open_text("x")))
CASE(format_after_everyday_kinds, READ,
     gives("007 a  |0xff c 5 and some text to fill a vector: end",
           "%03u %-3s|%#lx %c %.1zd and some text to fill a vector: %3s", 7, "a", 255L, 'c',
           (size_t)5, open_text("end")))
CASE(format_percent_is_no_argument, VALID, gives("%s 1", "%%s %d", 1))
CASE(format_after_flags, READ, errno = 0;
     gives("Success 007|1  | 2 x", "%m %'03d|%-3d|% d %s", 7, 1, 2, open_text("x")))
CASE(format_positional, READ, gives("x 1.5 7", "%3$s %1$.1Lf %2$d", 1.5L, 7, open_text("x")))
CASE(format_positional_precision, READ, gives(" ab", "%3$*1$.*2$s", 3, 2 + bad, raw("ab")))
CASE(format_count, WRITE, int *n = tight(sizeof *n); gives("ab", "ab%n", n) && *n == 2)
CASE(format_count_char, WRITE, char *n = tight(1); gives("ab", "ab%hhn", n) && *n == 2)
CASE(format_count_long, WRITE, long *n = tight(sizeof *n); gives("ab", "ab%1$ln", n) && *n == 2)
CASE(format_cut_short, VALID, gives("", open_text("%")) && gives("", open_text("%-5.l")))

static int print_pair(FILE *stream, const struct printf_info *info, const void *const *values) {
  return fprintf(stream, "%d:%d", *(const int *)values[0], *(const int *)values[1]);
}

static int describe_pair(const struct printf_info *info, size_t room, int *types, int *sizes) {
  for (size_t i = 0; i < room && i < 2; i++) types[i] = PA_INT;
  return 2;
}

CASE(format_registered_letter, VALID, register_printf_specifier('P', print_pair, describe_pair);
     gives("1:2 x", "%P %s", 1, 2, "x"))

static int calls;

static int print_count(FILE *stream, const struct printf_info *info, const void *const *values) {
  return fprintf(stream, "%d", ++calls);
}

CASE(format_registered_known_letter, VALID,
     register_printf_specifier('x', print_pair, describe_pair);
     gives("1:2 x", "%x %s", 1, 2, "x"))
CASE(format_before_registered_letter, READ,
     register_printf_specifier('P', print_pair, describe_pair);
     gives("x 1:2", "%s %P", open_text("x"), 1, 2))
CASE(format_registered_modifier, VALID,
     register_printf_modifier(L"sX") > 0 && gives("5", "%sXd", 5))
CASE(sprintf_runs_handler_once, WRITE, char *p = tight(3002);
     register_printf_specifier('P', print_count, describe_pair);
     sprintf(p, HIDE("%3000d%P"), 0, 0, 0) == 3001 && same(p + 2999, "01") && calls == 1)
CASE(snprintf_fails_after_long_text, WRITE, char *p = tight(2001);
     snprintf(p, HIDE (&(size_t){9999})[0], "%2000d%ls", 1, L"\u20ac") == -1 && same(p + 1999, "1"))
CASE(snprintf_fails_after_errno, VALID, char *p = block(99); errno = EPERM;
     snprintf(p, 99, "%m%ls", L"\u20ac") == -1 && same(p, strerror(EPERM)))
CASE(snprintf_clears_its_own_source, VALID, char *p = strcpy(block(99), "abc");
     HIDE(snprintf)(p, 99, "%s-%d", p, 1) == 2 && same(p, "-1"))
CASE(sprintf_appends_to_its_own_source, VALID, char *p = strcpy(block(99), "abc");
     HIDE(sprintf)(p, "%s-%d", p, 1) == 5 && same(p, "abc-1"))

CASE(sprintf_to, WRITE, char *p = tight(5); sprintf(p, "%d", 1234) == 4 && same(p, "1234"))
CASE(sprintf_stack, STACK, char to[8]; sprintf(HIDE(to), "<%s>", letters(5 + 900 * bad)) == 7)
CASE(sprintf_long, WRITE, char *p = tight(5003);
     sprintf(p, "<%s>", letters(5000)) == 5002 && same(p + 4999, "aa>"))
CASE(
    sprintf_around_draft_size, VALID, bool right = true; for (int n = 1015; n < 1030; n++) {
      char *p = block(n + 2);
      right &= sprintf(p, "%s.", letters(n)) == n + 1 && p[n] == '.' && strlen(p) == n + 1;
    } right)
CASE(snprintf_to, WRITE, char *p = tight(4); snprintf(p, 4, "%d", 12345) == 5 && same(p, "123"))
CASE(snprintf_long_cut, WRITE, char *p = tight(2000);
     snprintf(p, 2000, "<%s>", letters(5000)) == 5002 && strlen(p) == 1999)
CASE(snprintf_overstated_size, VALID, char *p = block(3);
     snprintf(p, INT32_MAX, "%d", 12) == 2 && same(p, "12"))
CASE(snprintf_only_measures, VALID, snprintf(NULL, 0, "%s.", letters(3000)) == 3001)
CASE(snprintf_leaves_the_rest, VALID, char *p = letters(9); snprintf(p, 9, "%d", bad);
     same(p + 2, letters(7)))
CASE(snprintf_encoding_error, VALID, char *p = letters(3);
     snprintf(p, 99, "x%ls", L"\u20ac") == -1 && errno == EILSEQ && same(p, "x"))

CASE(wprintf_freed, FREED, wprintf(L"%ls\n", (wchar_t *)freed(wide_text(L"abc"))) == 4)
CASE(wprintf_open, READ, wprintf(L"%ls\n", wide_open_text(L"abc")) == 4)
CASE(wprintf_on_narrow_stream, FREED, puts("narrow");
     wprintf(L"%ls", (wchar_t *)freed(wide_text(L"a"))) < 0)
CASE(wprintf_narrow_string, READ, wprintf(L"%d%.*s", 1, 3 + bad, raw("abc")) == 4)
CASE(wprintf_format, READ, wprintf(wide_open_text(L"%d"), 1) == 1)
CASE(fwprintf_positional, READ,
     fwprintf(null_stream(), L"%2$.*1$ls", 2 + bad, wide_raw(L"ab")) == 2)
CASE(swprintf_to, WRITE, wchar_t *p = wide_tight(4);
     swprintf(p, 100, L"%ls", L"abc") == 3 && wide_same(p, L"abc"))
CASE(swprintf_cut, WRITE, wchar_t *p = wide_block(4);
     swprintf(p, 4 + 2 * bad, L"%ls", L"abcdefgh") < 0 && p[2] == L'c')
CASE(swprintf_stack, STACK, wchar_t to[50];
     swprintf(HIDE(to), 100, L"%s", letters(49 + 50 * bad)) == 49)

CASE(sscanf_text, READ, int n; sscanf(open_text("12"), "%d", &n) == 1 && n == 12)
CASE(sscanf_format, READ, int n; sscanf("12", open_text("%d"), &n) == 1)
CASE(sscanf_string, WRITE, char *p = tight(4); sscanf("abc def", "%s", p) == 1 && same(p, "abc"))
#define TEN(...)                                                                                  \
  __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ \
      __VA_ARGS__ __VA_ARGS__
CASE(sscanf_last_of_many_strings, WRITE, char *p = block(2), *last = tight(5);
     sscanf(TEN("a,b,c,") "last", TEN("%[^,],%[^,],%[^,],") "%s", TEN(p, p, p, ) last) == 31 &&
     same(last, "last"))
CASE(sscanf_string_stack, STACK, char to[8]; sscanf(letters(7 + 300 * bad), "%s", HIDE(to)) == 1)
CASE(sscanf_several_strings, WRITE, char *a = block(3), *b = tight(5); int n;
     sscanf("ab 7 cdef and more text", "%s %d %20[a-z] %*s", a, &n, b) == 3 && same(a, "ab") &&
     n == 7 && same(b, "cdef"))
CASE(sscanf_width, WRITE, sscanf("abcdef", "%3s", (char *)tight(4)) == 1)
CASE(sscanf_set, WRITE, int n; sscanf("a]%b,1", "%[]%ab],%d", (char *)tight(5), &n) == 2)
CASE(sscanf_characters, WRITE, sscanf("abcdef", "%*c%3c", (char *)tight(3)) == 1)
CASE(sscanf_wide_string, WRITE, sscanf("abc", "%ls", wide_tight(4)) == 1)
CASE(sscanf_long, WRITE, short n; sscanf("1 %2", "%hd %%%ld", &n, (long *)tight(8)) == 2)
CASE(sscanf_double, WRITE, sscanf("1 2", "%f %lf", (float *)block(4), (double *)tight(8)) == 2)
CASE(sscanf_count, WRITE, sscanf("ab", "ab%n", (int *)tight(4)) == 0)
CASE(sscanf_allocating, WRITE, sscanf(letters(30), "%ms", (char **)tight(8)) == 1)
CASE(sscanf_positional, WRITE, sscanf("1 2", "%2$hhd %1$d", (int *)tight(4), (char *)block(1)) == 2)
CASE(sscanf_unassigned, VALID, int n; sscanf("1 x", "%d %d%s", &n, (int *)block(1), WILD) == 1)
CASE(sscanf_count_unreached, VALID, int n; sscanf("1x", "%d,%n", &n, (int *)block(1)) == 1)
CASE(sscanf_count_before_the_end, WRITE, int n; sscanf("", "%n%d", TIGHT(int), &n) == EOF)
CASE(fscanf_string, WRITE, fscanf(stream_with("abc def"), "%s", (char *)tight(4)) == 1)
CASE(scanf_freed, FREED, stdin_with("5"); scanf("%d", (int *)freed(block(4))) == 1)

// What programs compiled as C89 call. There, %as allocates.
int old_sscanf(const char *, const char *, ...) __asm__("sscanf");

CASE(old_sscanf_allocating, WRITE, char **p = tight(8);
     old_sscanf("abc", "%as", p) == 1 && same(*p, "abc"))
