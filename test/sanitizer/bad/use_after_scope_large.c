// stack-use-after-scope: read of a large array from an earlier turn of a loop.

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  volatile char *volatile p;
  for (int i = 0; i < 3; i++) {
    char inner[1000];
    p = inner;
    p[900] = 1;
  }
  if (bad) p[900];
  return 0;
}
