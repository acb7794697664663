// Each run starts in the C locale and in the time zone it was started with.
#include "check.h"

#include <locale.h>
#include <time.h>

int main(int argc, char **argv) {
  CHECK(strcmp(setlocale(LC_ALL, NULL), "C") == 0 && MB_CUR_MAX == 1);
  CHECK(uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
  CHECK(strcmp(tzname[0], "QQQ") != 0);
  int c = first_byte(argv[1]);
  if ((c & 1) && setlocale(LC_ALL, "C.UTF-8")) CHECK(MB_CUR_MAX > 1);
  if (c == 0xa7) uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
  if (c >= 'a') {
    CHECK(setenv("TZ", "QQQ-3", 1) == 0);
    time_t epoch = 0;
    CHECK(localtime(&epoch)->tm_hour == 3);
  }
  return 0;
}
