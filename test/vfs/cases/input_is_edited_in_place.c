// The input can be appended to, mapped for writing and truncated, and is listed in its folder.
#include "../../rewind/cases/check.h"

#include <dirent.h>
#include <libgen.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  DIR *folder = opendir(dirname(strdup(argv[1])));
  int matches = 0;
  for (struct dirent *entry; (entry = readdir(folder));)
    matches += !strcmp(entry->d_name, strrchr(argv[1], '/') + 1);
  CHECK(matches == 1);

  int c = first_byte(argv[1]), fd = open(argv[1], O_RDWR);
  off_t size = lseek(fd, 0, SEEK_END);
  CHECK(write(fd, "tail", 4) == 4);
  char *map = mmap(NULL, size + 4, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  CHECK(map != MAP_FAILED && !memcmp(map + size, "tail", 4));
  map[0] = (char)(c + 1);
  CHECK(first_byte(argv[1]) == (c + 1) % 256 && pwrite(fd, "T", 1, size) == 1 && map[size] == 'T');
  if (c & 1) CHECK(msync(map, size + 4, MS_SYNC) == 0 && munmap(map, size + 4) == 0);
  if (c & 2) CHECK(truncate(argv[1], 0) == 0 && lseek(fd, 0, SEEK_END) == 0);
  return 0;
}
