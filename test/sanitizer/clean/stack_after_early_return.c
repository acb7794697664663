// Variables whose scopes are entered on some paths only leave nothing behind.

#include "support/stack.h"

__attribute__((noinline)) static int visit(int path) {
  for (int i = 0; i < 3; i++) {
    if (path & 1) {
      char a[7];
      keep = a;
      if (path & 2) return 1;
    }
    if (path & 4) {
      char b[5000];
      keep = b;
      if (path & 8) break;
    }
    if (path & 16) {
      char c[path];
      keep = c;
      if (path & 32) goto out;
    }
  }
  keep = 0;
out:
  return 1;
}
int main(void) {
  for (int path = 0; path < 64; path++)
    if (!visit(path) || !stack_is_clean()) return 1;
  return 0;
}
