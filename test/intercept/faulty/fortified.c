// The calls that _FORTIFY_SOURCE makes. ANY is the limit for an object of unknown size.

#include <poll.h>

#include "cases.h"

#define ANY SIZE_MAX

// Calls a function that libc's headers may not declare, and that the compiler must not fold.
#define CHK(type, name, ...)                                  \
  ({                                                          \
    extern void real_##name(void) __asm__("__" #name "_chk"); \
    ((type(*)())HIDE(real_##name))(__VA_ARGS__);              \
  })

CASE(memcpy_chk_to, WRITE, same(CHK(char *, memcpy, tight(3), "ab", 3L, 3L - bad), "ab"))
CASE(memcpy_chk_from, READ, CHK(char *, memcpy, block(3), tight(3), 3L, 3L))
CASE(memcpy_chk_member, FORTIFY, CHK(char *, memcpy, block(9), "ab", 3L, 3L - bad))
CASE(mempcpy_chk_to, WRITE, char *p = tight(3); CHK(char *, mempcpy, p, "ab", 3L, ANY) == p + 3)
CASE(memmove_chk_to, WRITE, CHK(char *, memmove, tight(3), "ab", 3L, ANY))
CASE(memset_chk_to, WRITE, CHK(char *, memset, tight(3), 1, 3L, 3L - bad))
CASE(explicit_bzero_chk_to, WRITE, CHK(void, explicit_bzero, tight(3), 3L, ANY); true)
CASE(wmemcpy_chk_to, WRITE, CHK(wchar_t *, wmemcpy, wide_tight(3), L"ab", 3L, 3L - bad))
CASE(wmemset_chk_member, FORTIFY, CHK(wchar_t *, wmemset, wide_block(9), 1, 3L, 3L - bad))
CASE(strcpy_chk_to, WRITE, same(CHK(char *, strcpy, tight(3), "ab", 3L - bad), "ab"))
CASE(strcpy_chk_member, FORTIFY, CHK(char *, strcpy, block(9), "ab", 3L - bad))
CASE(stpcpy_chk_from, READ, CHK(char *, stpcpy, block(999), open_text("ab"), 999L))
CASE(strncpy_chk_to, WRITE, CHK(char *, strncpy, tight(5), "ab", 5L, 5L - bad))
CASE(strcat_chk_member, FORTIFY, CHK(char *, strcat, strcpy(block(9), "a"), "b", 3L - bad))
CASE(strncat_chk_to, WRITE, CHK(char *, strncat, tight(3), "abc", 2L, 3L - bad))
CASE(wcscpy_chk_to, WRITE, CHK(wchar_t *, wcscpy, wide_tight(3), L"ab", 3L - bad))
CASE(wcsncat_chk_to, WRITE, CHK(wchar_t *, wcsncat, wide_tight(3), L"abc", 2L, ANY))
CASE(printf_chk_string, READ, CHK(int, printf, 1, "%s", open_text("ab")) == 2)
CASE(printf_chk_writable_count, FORTIFY, int n; CHK(int, printf, bad, text("%n"), &n) == 0)
CASE(sprintf_chk_to, WRITE, CHK(int, sprintf, tight(3), 1, 3L - bad, "%d", 12) == 2)
CASE(sprintf_chk_member, FORTIFY, CHK(int, sprintf, block(9), 1, 3L - bad, "%d", 12) == 2)
CASE(snprintf_chk_to, WRITE, CHK(int, snprintf, tight(3), 3L, 1, 3L - bad, "%d", 123) == 3)
CASE(swprintf_chk_to, WRITE, CHK(int, swprintf, wide_tight(3), 3L, 1, 3L - bad, L"%d", 12) == 2)
CASE(read_chk_to, WRITE, CHK(ssize_t, read, file_with("abc"), tight(3), 3L, 3L - bad) == 3)
CASE(read_chk_member, FORTIFY, CHK(ssize_t, read, file_with("a"), block(9), 3L, 3L - bad) == 1)
CASE(pread_chk_to, WRITE, CHK(ssize_t, pread, file_with("abc"), tight(2), 2L, 1L, ANY) == 2)
CASE(recv_chk_to, WRITE, CHK(ssize_t, recv, socket_with("abc"), tight(3), 3L, 3L - bad, 0) == 3)
CASE(recvfrom_chk_to, WRITE,
     CHK(ssize_t, recvfrom, socket_with("abc"), tight(3), 3L, ANY, 0, NULL, NULL) == 3)
CASE(fread_chk_to, WRITE, CHK(size_t, fread, tight(4), 4L - bad, 2L, 2L, stream_with("abcd")) == 2)
CASE(fgets_chk_to, WRITE, same(CHK(char *, fgets, tight(3), 3L - bad, 99, stream_with("ab")), "ab"))
CASE(fgets_chk_member, FORTIFY, CHK(char *, fgets, block(99), 3L - bad, 99, stream_with("ab")))
CASE(gets_chk_member, FORTIFY, stdin_with("ab"); CHK(char *, gets, block(9), 3L - bad))
CASE(mbstowcs_chk_to, WRITE, CHK(size_t, mbstowcs, wide_tight(3), "ab", 3L, 3L - bad) == 2)
CASE(readlink_chk_to, WRITE, CHK(ssize_t, readlink, "/proc/self/root", tight(1), 1L, 1L - bad) == 1)
CASE(getcwd_chk_to, WRITE, chdir("/") == 0 && CHK(char *, getcwd, tight(2), 2L, 2L - bad))
CASE(poll_chk_list, WRITE, CHK(int, poll, tight(8), 1L, 0, 8L - bad) >= 0)
