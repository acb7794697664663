// stack-overflow: endless recursion.

static volatile long sink;
__attribute__((noinline)) static void descend(long n) {
  if (n) descend(n - 1);
  sink++;
}
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  descend(bad ? -1 : 9);
  return 0;
}
