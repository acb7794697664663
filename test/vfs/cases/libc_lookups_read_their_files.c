// Users, groups, time zones, locales and the processor count come from files, in every run.
#include "../../rewind/cases/check.h"

#include <grp.h>
#include <locale.h>
#include <pwd.h>
#include <sys/statvfs.h>
#include <time.h>

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  const struct passwd *user = getpwnam("root");
  CHECK(user && user->pw_uid == 0 && getgrgid(0));
  CHECK(setlocale(LC_ALL, "C.UTF-8") && !setlocale(LC_ALL, "xx_XX.UTF-8"));
  time_t moment = c;
  CHECK(localtime(&moment) && sysconf(_SC_NPROCESSORS_ONLN) > 0);
  struct statvfs space;
  char path[4096];
  CHECK(statvfs(".", &space) == 0 && space.f_namemax > 0 && !ttyname(1));
  CHECK(readlink("/proc/self/exe", path, sizeof path) > 0 && first_byte("/proc/self/exe") == 0x7f);
  CHECK(read_input("/dev/urandom", path, 16) == 16 && read_input("/proc/meminfo", path, 9) == 9);
  CHECK(freopen("/dev/null", "w", stdout) && freopen(argv[1], "r", stdin));
  CHECK(getchar() == c || feof(stdin));
  return 0;
}
