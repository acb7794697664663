// getopt starts at the first option even after a run that left mid-cluster.
// args: -abc @@ -x 7
#include "check.h"

#include <getopt.h>

int main(int argc, char **argv) {
  CHECK(argc == 5 && optind == 1 && opterr == 1 && optarg == NULL);
  CHECK(strcmp(argv[3], "-x") == 0);
  const char *path = argv[2];
  int c = first_byte(path);
  opterr = 0;
  CHECK(getopt_long(argc, argv, "abcx:", NULL, NULL) == 'a');
  if (c < 'A') return 1;
  CHECK(getopt_long(argc, argv, "abcx:", NULL, NULL) == 'b');
  if (c > 127) return 2;
  CHECK(getopt_long(argc, argv, "abcx:", NULL, NULL) == 'c');
  CHECK(getopt_long(argc, argv, "abcx:", NULL, NULL) == 'x');
  CHECK(optarg && strcmp(optarg, "7") == 0);
  CHECK(getopt_long(argc, argv, "abcx:", NULL, NULL) == -1);
  CHECK(optind == 4 && argv[optind] == path);
  return 0;
}
