// Does nothing, as a program or in the harness: what is left is the cost of a run itself.

#include "process.h"

long process(const unsigned char *data, size_t size) { return size ? data[0] : 0; }

__attribute__((weak)) int main(void) { return 0; }
