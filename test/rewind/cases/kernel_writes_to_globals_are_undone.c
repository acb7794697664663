// Globals that only system calls write accept the data and are then restored.
#include "check.h"

#include <sys/random.h>
#include <sys/utsname.h>

#define OWN_PAGE __attribute__((aligned(4096)))
static char data[8192] OWN_PAGE;
static struct utsname host OWN_PAGE;
static uint64_t noise[2] OWN_PAGE;
static int ends[2] OWN_PAGE = {-1, -1};

int main(int argc, char **argv) {
  static const char zeros[sizeof data];
  CHECK(memcmp(data, zeros, sizeof data) == 0);
  CHECK(host.sysname[0] == 0 && noise[0] == 0 && ends[1] == -1);
  read_input(argv[1], data, sizeof data);
  if (data[0] & 1) CHECK(uname(&host) == 0);
  if (data[0] & 2) CHECK(getrandom(noise, sizeof noise, 0) == sizeof noise);
  if (data[0] == (char)0xa7) CHECK(pipe(ends) == 0);
  return 0;
}
