// A run unpacks a tree, walks it in three ways and removes it.
#include "../../rewind/cases/check.h"

#include <dirent.h>
#include <ftw.h>
#include <glob.h>

static int removed;

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
  removed++;
  return remove(path);
}

int main(int argc, char **argv) {
  int count = 1 + first_byte(argv[1]) % 5;
  char root[] = "tree-XXXXXX", path[64];
  CHECK(mkdtemp(root) && chdir(root) == 0 && mkdir("sub", 0755) == 0);
  for (int i = 0; i < count; i++) {
    snprintf(path, sizeof path, "sub/%d.txt", i);
    CHECK(close(creat(path, 0644)) == 0);
  }
  CHECK(link("sub/0.txt", "hard") == 0 && symlink("sub", "soft") == 0);
  CHECK(rmdir("sub") == -1 && errno == ENOTEMPTY && rename("sub", "sub/in") == -1);
  glob_t found;
  CHECK(glob("soft/*.txt", 0, NULL, &found) == 0 && found.gl_pathc == (size_t)count);
  struct dirent **names;
  CHECK(scandir(".", &names, NULL, alphasort) == 5 && names[2]->d_type == DT_REG);
  char *resolved = realpath("soft/0.txt", NULL);
  CHECK(resolved && strstr(resolved, "/sub/0.txt") && chdir("..") == 0);
  CHECK(nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0 && removed == count + 4);
  return 0;
}
