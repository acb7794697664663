// Since glibc 2.42 isatty and tcgetattr ask with TCGETS2, and stdio asks for every character
// device.
#include "../../rewind/cases/check.h"

#include <sys/ioctl.h>

#define GET_TERMIOS2 0x802c542aUL

int main(int argc, char **argv) {
  char settings[44];
  int first = first_byte(argv[1]), null = open("/dev/null", O_WRONLY);
  CHECK(ioctl(null, GET_TERMIOS2, settings) == -1 && errno == ENOTTY);
  if (first == 'A') puts("A");
}
