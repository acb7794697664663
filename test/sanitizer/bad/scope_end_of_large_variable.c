// stack-use-after-scope: far into a variable of 300 kB.

static volatile char *volatile kept;

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  {
    char large[300000];
    kept = large;
    if (!bad) return kept[200000] = 0;
  }
  kept[200000] = 1;
  return 0;
}
