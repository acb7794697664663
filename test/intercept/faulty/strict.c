// Calls that stop before the end of a string or block. Options decide whether that is an error.

#include <time.h>

#include "cases.h"

CASE(strict_strchr, STRICT, strchr(open_text("a=b"), '='))
CASE(strict_strcmp, STRICT, strcmp(HIDE("x"), open_text("abc")) > 0)
CASE(strict_strncmp, STRICT, strncmp(open_text("abc"), HIDE("x"), 4) < 0)
CASE(strict_strncmp_within_its_count, VALID, strncmp(raw("abc"), HIDE("x"), 3) < 0)
CASE(strict_strcasecmp, STRICT, strcasecmp(open_text("abc"), HIDE("X")) < 0)
CASE(strict_strstr, STRICT, strstr(open_text("abc"), HIDE("ab")))
CASE(strict_strspn, STRICT, strspn(open_text("abc"), HIDE("a")) == 1)
CASE(strict_strpbrk, STRICT, strpbrk(open_text("abc"), HIDE("ab")))
CASE(strict_strtok, STRICT, strtok(open_text("a,bc"), ","))
CASE(strict_strndup, STRICT, HIDE(strndup)(open_text("abc"), 2))
CASE(strict_strtol, STRICT, strtol(open_text("1 2"), NULL, 10) == 1)
CASE(strict_atoi, STRICT, atoi(open_text("1 2")) == 1)
CASE(strict_strptime, STRICT, strptime(open_text("12 a"), "%d", ONE(struct tm)))
