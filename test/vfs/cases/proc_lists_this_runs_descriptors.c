// /proc/self/fd lists exactly the descriptors that are open, and names their files.
#include "../../rewind/cases/check.h"

#include <dirent.h>

int main(int argc, char **argv) {
  int fd = 20 + first_byte(argv[1]) % 50, listed = 0, open_count = 0;
  CHECK(dup2(open(argv[1], O_RDONLY), fd) == fd);
  DIR *folder = opendir("/proc/self/fd");
  for (struct dirent *entry; (entry = readdir(folder));)
    listed += entry->d_type == DT_LNK && strtol(entry->d_name, NULL, 10) < 100;
  for (int i = 0; i < 100; i++) open_count += fcntl(i, F_GETFD) >= 0;
  CHECK(listed == open_count);
  char name[8], text[4096] = "";
  snprintf(name, sizeof name, "%d", fd);
  CHECK(readlinkat(dirfd(folder), name, text, sizeof text - 1) > 0);
  CHECK(!strcmp(text, realpath(argv[1], NULL)));
  return 0;
}
