// find-sites ELF_FILE...: writes the patches of include/sites.h to standard output.
//
// The rewind runtime starts this once. It is a program of its own to keep the decoder's libraries
// out of the target, where they would slow every fork and could clash with the target's symbols.
#include <stdio.h>

#include "functions.h"
#include "stubs.h"

static void visit(const struct function *function, void *output) { stubs_write(function, output); }

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    struct stub_output output = {.stream = stdout, .module = i - 1, .next_slot = 1};
    functions_visit(argv[i], visit, &output);
  }
  return fflush(stdout) != 0;
}
