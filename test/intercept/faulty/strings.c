#include <inttypes.h>
#include <sys/mman.h>

#include "cases.h"

CASE(strcpy_to, WRITE, same(strcpy(tight(6), HIDE("hello")), "hello"))
CASE(strcpy_from, READ, same(strcpy(block(999), open_text("hello")), "hello"))
CASE(strcpy_stack, STACK, char to[8]; same(strcpy(HIDE(to), letters(7 + bad)), "aaaaaaa"))
CASE(strcpy_global, GLOBAL, static char to[5]; same(strcpy(HIDE(to), letters(4 + bad)), "aaaa"))
CASE(strcpy_underflow, WRITE, char *p = block(100); strcpy(p - 8 * bad, letters(99)))
CASE(strcpy_overlap, OVERLAP, char *p = text("abcdefg"); strcpy(p, p + 4 - bad))
CASE(stpcpy_to, WRITE, char *p = tight(6); stpcpy(p, HIDE("hello")) == p + 5)
CASE(strncpy_padding, WRITE, char *p = open_text("xxxxx"); strncpy(p, HIDE("a"), 6); !p[4])
CASE(strncpy_from, READ, strncpy(block(9), raw("abc"), 3 + bad)[2] == 'c')
CASE(strncpy_overlap, OVERLAP, char *p = letters(9); strncpy(p, p + 3 - bad, 3))
CASE(strncpy_nothing, VALID, strncpy(WILD, WILD, bad) == WILD)
CASE(stpncpy_to, WRITE, char *p = tight(4); stpncpy(p, HIDE("ab"), 4) == p + 2)
CASE(stpncpy_full, VALID, char *p = block(2); stpncpy(p, HIDE("abc"), 2) == p + 2)
CASE(strcat_to, WRITE, same(strcat(strcpy(tight(5), "ab"), HIDE("cd")), "abcd"))
CASE(strcat_open_destination, READ, same(strcat(open_text("ab"), HIDE("")), "ab"))
CASE(strcat_overlap, OVERLAP, char *p = strcpy(block(9), "ab"); strcat(p, bad ? p : HIDE("ab")))
CASE(strncat_terminator, WRITE, same(strncat(strcpy(tight(5), "ab"), raw("cd"), 2), "abcd"))
CASE(strncat_large_count, VALID, same(strncat(block(3), HIDE("ab"), 99), "ab"))
CASE(strdup_from, READ, same(strdup(open_text("abc")), "abc"))
CASE(strndup_from, READ, same(strndup(raw("abc"), 3 + bad), "abc"))

CASE(wcscpy_to, WRITE, wide_same(wcscpy(wide_tight(3), L"ab"), L"ab"))
CASE(wcscpy_underflow, WRITE, wchar_t *p = wide_block(100); wcscpy(p - 8 * bad, L"0123456789"))
CASE(wcscpy_underread, READ, wchar_t *p = wide_text(L"0123456789");
     wcscpy(wide_block(100), p - 8 * bad))
CASE(wcscpy_stack_underflow, STACK, wchar_t to[100]; wcscpy(HIDE(to) - 8 * bad, L"0123456789"))
CASE(wcpcpy_to, WRITE, wchar_t *p = wide_tight(3); wcpcpy(p, L"ab") == p + 2)
CASE(wcsncpy_padding, WRITE, wide_same(wcsncpy(wide_tight(50), L"ab", 50), L"ab"))
CASE(wcsncpy_from, READ, wcsncpy(wide_block(9), wide_raw(L"abc"), 3 + bad)[2] == L'c')
CASE(wcsncpy_stack, STACK, wchar_t to[50]; wcsncpy(HIDE(to), L"ab", 50 + 49 * bad))
CASE(wcpncpy_to, WRITE, wchar_t *p = wide_tight(4); wcpncpy(p, L"ab", 4) == p + 2)
CASE(wcscat_to, WRITE, wide_same(wcscat(wcscpy(wide_tight(4), L"a"), L"bc"), L"abc"))
CASE(wcsncat_to, WRITE, wide_same(wcsncat(wide_tight(3), wide_raw(L"ab"), 2), L"ab"))
CASE(wcsdup_freed, FREED, wide_same(wcsdup(freed(wide_text(L"ab"))), L"ab"))

CASE(strlen_open, READ, strlen(open_text("hello")) == 5)
CASE(strlen_open_whole_words, READ, strlen(open_text("0123456789abcdef")) == 16)
CASE(strlen_freed, FREED, strlen(freed(letters(500))) == 500)
CASE(strnlen_open, READ, strnlen(raw("abc"), 3 + bad) == 3)
CASE(wcslen_open, READ, wcslen(wide_open_text(L"abc")) == 3)
CASE(wcslen_freed, FREED, wcslen(freed(wide_text(L"abc"))) == 3)
CASE(wcsnlen_open, READ, wcsnlen(wide_raw(L"abc"), 3 + bad) == 3)

CASE(strcmp_left, READ, strcmp(open_text("abc"), HIDE("abc")) == 0)
CASE(strcmp_right, READ, strcmp(letters(40), bad ? raw(letters(39)) : letters(39)) == 'a')
CASE(strcmp_differs_early, VALID, strcmp(raw("ab"), HIDE("a\xff...")) == 'b' - 0xff)
CASE(strncmp_open, READ, strncmp(raw("abc"), HIDE("abcd"), 3 + bad) == 0)
CASE(strcasecmp_open, READ, strcasecmp(open_text("aBc"), HIDE("AbC")) == 0)
CASE(strcasecmp_differs_early, VALID, strcasecmp(raw("aB"), HIDE("Ac...")) < 0)
CASE(strncasecmp_open, READ, strncasecmp(HIDE("ABCD"), raw("abc"), 3 + bad) == 0)
CASE(strcoll_freed, FREED, strcoll(freed(text("a")), "b") < 0)
CASE(wcscmp_open, READ, wcscmp(wide_open_text(L"ab"), HIDE(L"ab")) == 0)
CASE(wcsncmp_open, READ, wcsncmp(wide_raw(L"ab"), HIDE(L"abc"), 2 + bad) == 0)
CASE(wcscasecmp_open, READ, wcscasecmp(wide_open_text(L"aB"), L"Ab") == 0)
CASE(wcsncasecmp_open, READ, wcsncasecmp(wide_raw(L"aB"), L"Abc", 2 + bad) == 0)
CASE(wcscoll_freed, FREED, wcscoll(L"b", freed(wide_text(L"a"))) > 0)

// Every length, place of difference and limit, with both strings ending at an unmapped page.
static bool comparisons_agree_with_definition(void) {
  char *pages = mmap(NULL, 4 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + 4096, 4096);
  munmap(pages + 3 * 4096, 4096);
  for (size_t a = 0; a < 40; a++)
    for (size_t b = 0; b < 40; b++) {
      char *left = strcpy(pages + 4095 - a, letters(a));
      char *right = strcpy(pages + 3 * 4096 - 1 - b, letters(b));
      int expected = a == b ? 0 : a < b ? -'a' : 'a';
      if (strcmp(left, right) != expected) return false;
      for (size_t limit = 0; limit < 42; limit++)
        if (strncmp(left, right, limit) != (limit > a || limit > b ? expected : 0)) return false;
    }
  return true;
}

CASE(strcmp_at_page_end, VALID, comparisons_agree_with_definition())

CASE(strchr_missing, READ, !strchr(open_text("abc"), 1))
CASE(strchr_found_early, VALID, char *p = raw("ab\xe9"); strchr(p, 0xe9) == p + 2)
CASE(strchr_terminator, VALID, char *p = text("ab"); strchr(p, bad) == p + 2)
CASE(strchrnul_missing, READ, char *p = open_text("abc"); strchrnul(p, 'x') == p + 3)
CASE(index_missing, READ, !index(open_text("abc"), 'x'))
CASE(strrchr_open, READ, char *p = open_text("aba"); strrchr(p, 'a') == p + 2)
CASE(rindex_open, READ, char *p = open_text("aba"); rindex(p, bad) == p + 3)
CASE(strstr_text, READ, !strstr(open_text("abc"), HIDE("xyz")))
CASE(strstr_part, READ, !strstr(HIDE("abc"), open_text("xyz")))
CASE(strstr_found_early, VALID, char *p = raw("abc"); strstr(p, HIDE("bc")) == p + 1)
CASE(strcasestr_text, READ, !strcasestr(open_text("abc"), "XYZ"))
CASE(strspn_text, READ, strspn(open_text("abab"), HIDE("ab")) == 4)
CASE(strspn_set, READ, strspn(HIDE("abx"), open_text("ab")) == 2)
CASE(strcspn_text, READ, strcspn(open_text("abab"), HIDE("xy")) == 4)
CASE(strpbrk_text, READ, !strpbrk(open_text("abab"), HIDE("xy")))
CASE(strpbrk_found_early, VALID, char *p = raw("aby"); strpbrk(p, HIDE("xy")) == p + 2)
CASE(strtok_last, READ,
     same(strtok(open_text(",a,,b"), ","), "a") && same(strtok(NULL, ","), "b") &&
         !strtok(NULL, ","))
CASE(strtok_r_freed, FREED, char *rest; same(strtok_r(freed(text("a b")), " ", &rest), "a"))
CASE(strsep_last, READ, char *rest = open_text("a,b");
     strsep(&rest, ",") && same(strsep(&rest, ","), "b") && !strsep(&rest, ","))
CASE(wcschr_missing, READ, !wcschr(wide_open_text(L"abc"), L'x'))
CASE(wcsrchr_open, READ, wchar_t *p = wide_open_text(L"aba"); wcsrchr(p, L'a') == p + 2)
CASE(wcsstr_text, READ, !wcsstr(wide_open_text(L"abc"), L"xy"))
CASE(wcsspn_text, READ, wcsspn(wide_open_text(L"aba"), L"ab") == 3)
CASE(wcscspn_text, READ, wcscspn(wide_open_text(L"aba"), L"xy") == 3)
CASE(wcspbrk_text, READ, !wcspbrk(wide_open_text(L"aba"), L"xy"))
CASE(wcstok_last, READ, wchar_t *rest; wide_same(wcstok(wide_open_text(L" a"), L" ", &rest), L"a"))

CASE(strtol_open, READ, char *end; strtol(open_text(" -12"), &end, 10) == -12 && !*end)
CASE(strtol_stops_early, VALID, char *p = raw("12;"), *end;
     strtol(p, &end, 0) == 12 && end == p + 2)
CASE(strtol_only_spaces, READ, strtol(open_text("  -"), NULL, 10) == 0)
CASE(strtol_end_pointer, WRITE, strtol(HIDE("7"), tight(sizeof(char *)), 10) == 7)
CASE(strtol_bad_base, VALID, char *end = WILD;
     !strtol(HIDE("7"), &end, 99) && errno == EINVAL && end == WILD)
CASE(strtoul_open, READ, strtoul(open_text("ff"), NULL, 16) == 255)
CASE(strtoll_freed, FREED, strtoll(freed(text("5")), NULL, 10) == 5)
CASE(strtoull_open, READ, strtoull(open_text("5"), NULL, 10) == 5)
CASE(strtoimax_open, READ, strtoimax(open_text("5"), NULL, 10) == 5)
CASE(strtoumax_open, READ, strtoumax(open_text("5"), NULL, 10) == 5)
CASE(strtod_open, READ, strtod(open_text("1.5"), NULL) == 1.5)
CASE(strtof_open, READ, strtof(open_text("1.5"), NULL) == 1.5)
CASE(strtold_open, READ, strtold(open_text("1.5"), NULL) == 1.5)
CASE(atoi_open, READ, atoi(open_text("42")) == 42)
CASE(atol_open, READ, atol(open_text("42")) == 42)
CASE(atoll_open, READ, atoll(open_text("42")) == 42)
CASE(atof_open, READ, atof(open_text("0.25")) == 0.25)
CASE(wcstol_open, READ, wcstol(wide_open_text(L"42"), NULL, 10) == 42)
CASE(wcstod_open, READ, wcstod(wide_open_text(L"0.5"), NULL) == 0.5)

CASE(strcat_own_empty_tail, VALID, char *p = text("ab");
     same(HIDE(strcat)(p, p + 2), "ab") && same(HIDE(strncat)(p, p + 2, 5), "ab"))

char *__strdup(const char *), *__strndup(const char *, size_t);

CASE(old_strdup_open, READ, same(__strdup(open_text("ab")), "ab"))
CASE(old_strndup_open, READ, same(__strndup(open_text("ab"), 3), "ab"))
CASE(strxfrm_l_to, WRITE, strxfrm_l(tight(3), "ab", 9, newlocale(LC_ALL_MASK, "C", 0)) == 2)
