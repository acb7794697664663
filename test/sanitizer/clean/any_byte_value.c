// Objects of every size may be full of any one byte, the mark included.
#include <stdlib.h>
#include <string.h>

int main(void) {
  for (int value = 0; value < 256; value++) {
    for (int size = 1; size < 40; size++) {
      char local[size];
      volatile char *block = malloc(size);
      memset(local, value, size);
      memcpy((char *)block, local, size);
      for (int i = 0; i < size; i++)
        if (block[i] != ((volatile char *)local)[i]) return 1;
      free((char *)block);
    }
  }
  return 0;
}
