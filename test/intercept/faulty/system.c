#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <regex.h>
#include <sys/stat.h>
#include <time.h>

#include "cases.h"

CASE(mbstowcs_to, WRITE, wchar_t *p = wide_tight(3);
     mbstowcs(p, "ab", 99) == 2 && wide_same(p, L"ab"))
CASE(mbstowcs_from, READ, mbstowcs(wide_block(9), open_text("ab"), 9) == 2)
CASE(mbstowcs_measures, READ, mbstowcs(NULL, open_text("ab"), 0) == 2)
CASE(mbstowcs_cut, VALID, mbstowcs(wide_block(2), raw("ab"), 2) == 2)
CASE(mbstowcs_invalid, VALID, use_utf8() && mbstowcs(wide_block(1), raw("a\xff"), 2) == -1)
CASE(mbsrtowcs_to, WRITE, const char *p = "\u00e9\u00e9";
     use_utf8() && mbsrtowcs(wide_tight(3), &p, 9, NULL) == 2 && !p)
CASE(mbsnrtowcs_from, READ, const char *p = raw("ab");
     mbsnrtowcs(wide_block(9), &p, 2 + bad, 9, NULL) == 2)
CASE(wcstombs_to, WRITE, use_utf8() && wcstombs(tight(3), L"\u00e9", 99) == 2)
CASE(wcstombs_freed, FREED, wcstombs(block(9), freed(wide_text(L"ab")), 9) == 2)
CASE(wcsrtombs_to, WRITE, const wchar_t *p = L"abc";
     wcsrtombs(tight(2), &p, 2, NULL) == 2 && *p == L'c')
CASE(wcsnrtombs_to, WRITE, const wchar_t *p = wide_raw(L"ab");
     wcsnrtombs(tight(2), &p, 2, 9, NULL) == 2)
CASE(wcrtomb_to, WRITE, char *p = tight(3);
     use_utf8() && wcrtomb(p, L'\u20ac', NULL) == 3 && p[2] == '\xac')
CASE(wctomb_to, WRITE, use_utf8() && wctomb(tight(2), L'\u00e9') == 2 && wctomb(NULL, 0) == 0)

static bool widens(char *from, size_t from_left, char *to) {
  size_t to_left = 99;
  return iconv(iconv_open("WCHAR_T", "UTF-8"), &from, &from_left, &to, &to_left) == 0;
}

CASE(iconv_to, WRITE, widens("ab", 2, tight(8)))
CASE(iconv_from, READ, widens(open_text("ab"), 3, block(99)))
CASE(strxfrm_to, WRITE, char *p = tight(4); strxfrm(p, "abc", 99) == 3 && same(p, "abc"))
CASE(wcsxfrm_from, READ, wcsxfrm(NULL, wide_open_text(L"abc"), 0) == 3)

static const time_t epoch;

CASE(strftime_to, WRITE, char *p = tight(5);
     strftime(p, 99, "%Y", gmtime(&epoch)) == 4 && same(p, "1970"))
CASE(asctime_r_to, WRITE, asctime_r(gmtime(&epoch), tight(26)))
CASE(ctime_r_to, WRITE, ctime_r(&epoch, tight(26)))
CASE(gmtime_r_to, WRITE, gmtime_r(&epoch, tight(sizeof(struct tm)))->tm_year == 70)
CASE(localtime_r_freed, FREED, localtime_r(freed(block(sizeof epoch)), block(sizeof(struct tm))))
CASE(time_to, WRITE, time(NULL) > 0 && time(tight(sizeof epoch)) > 0)
CASE(clock_gettime_to, WRITE, clock_gettime(CLOCK_REALTIME, tight(sizeof(struct timespec))) == 0)
CASE(inet_ntop_to, WRITE, same(inet_ntop(AF_INET, block(4), tight(8), 99), "0.0.0.0"))
CASE(inet_pton_to, WRITE, inet_pton(AF_INET6, "::1", tight(16)) == 1)

CASE(fopen_freed_path, FREED, fopen(freed(text("/dev/null")), "r"))
CASE(fopen_wild_path, VALID, !fopen(WILD, "r") && errno == EFAULT)
CASE(opendir_open_path, READ, opendir(open_text("/")))
CASE(stat_to, WRITE, stat("/", tight(sizeof(struct stat))) == 0)
CASE(stat_failing, VALID, stat("", block(1)) == -1 && stat("/", (struct stat *)WILD) == -1)
CASE(lstat_open_path, READ, struct stat status; lstat(open_text("/"), &status) == 0)
CASE(fstat64_freed, FREED, fstat64(null_file(), freed(block(sizeof(struct stat64)))) == 0)
CASE(readlink_to, WRITE, char *p = tight(1); readlink("/proc/self/root", p, 99) == 1 && *p == '/')
CASE(readlinkat_to, WRITE, readlinkat(open("/proc/self", O_RDONLY), "root", tight(1), 99) == 1)
CASE(getcwd_to, WRITE,
     chdir("/dev") == 0 && same(getcwd(tight(5), 99), "/dev") && same(getcwd(NULL, 0), "/dev"))
CASE(realpath_to, WRITE,
     same(realpath("/dev/.", tight(5)), "/dev") && same(realpath("/.", NULL), "/"))
CASE(poll_list, WRITE, poll(tight(2 * sizeof(struct pollfd)), 2, 0) >= 0)
CASE(mutex_freed, FREED, pthread_mutex_lock(freed(block(sizeof(pthread_mutex_t)))) == 0)

int __xpg_strerror_r(int, char *, size_t);

static regex_t *compiled(const char *pattern) {
  regex_t *result = block(sizeof *result);
  return regcomp(result, pattern, REG_EXTENDED) == 0 ? result : NULL;
}

CASE(frexp_to, WRITE, HIDE(frexp)(8, tight(sizeof(int))) == 0.5)
CASE(modf_to, WRITE, HIDE(modf)(2.5, tight(sizeof(double))) == 0.5)
CASE(getsockname_to, WRITE, socklen_t size = 99; struct sockaddr *name = tight(2);
     getsockname(datagram_socket(), name, &size) == 0 && *(sa_family_t *)name == AF_UNIX)
CASE(confstr_to, WRITE, size_t size = confstr(_CS_PATH, NULL, 0);
     confstr(_CS_PATH, tight(size), HIDE (&size)[0]) == size)
CASE(strerror_r_to, WRITE, char *p = tight(8); !__xpg_strerror_r(0, p, 99) && same(p, "Success"))
CASE(strptime_freed, FREED, strptime(freed(text("12")), "%d", block(sizeof(struct tm))))
CASE(regcomp_open, READ, compiled(open_text("a+")))
CASE(regexec_open, READ, regexec(compiled("a+"), open_text("baa"), 0, NULL, 0) == 0)
CASE(regexec_matches, WRITE,
     regexec(compiled("(a)"), "a", 2, tight(2 * sizeof(regmatch_t)), 0) == 0)
CASE(regexec_in_a_range, VALID, regmatch_t range = {0, 2};
     regexec(compiled("b"), raw("ab"), 1, &range, REG_STARTEND) == 0 && range.rm_so == 1)
CASE(setvbuf_buffer, WRITE, setvbuf(null_stream(), tight(512), _IOFBF, 512) == 0)
