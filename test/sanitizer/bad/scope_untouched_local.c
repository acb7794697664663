// stack-use-after-scope: a loop leaves the address of a local that it never touches.

int *last_slot;
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  static int lasting;
  for (int i = 0; i < 2; i++) {
    int scratch;
    last_slot = &scratch;
  }
  if (!bad) last_slot = &lasting;
  *(volatile int *)last_slot = 1;
  return 0;
}
