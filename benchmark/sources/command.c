// An ordinary command-line program: processes each file that it is given and prints the result.

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "process.h"

static unsigned char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  struct stat status;
  unsigned char *data = fstat(fileno(file), &status) == 0 ? malloc(status.st_size + 1) : NULL;
  if (data) *size = fread(data, 1, status.st_size, file);
  fclose(file);
  return data;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    size_t size;
    unsigned char *data = read_file(argv[i], &size);
    if (!data) {
      perror(argv[i]);
      return 2;
    }
    long result = process(data, size);
    free(data);
    if (result < 0) return 1;
    printf("%ld\n", result);
  }
  return 0;
}
