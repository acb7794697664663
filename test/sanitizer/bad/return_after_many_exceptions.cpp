// stack-use-after-return: after exceptions have left more frames behind than a ring holds.
// options: detect_stack_use_after_return=1

static int *volatile kept;

__attribute__((noinline)) static void publish(bool throws, bool bad) {
  static int lasting;
  int local = 0;
  kept = bad || throws ? &local : &lasting;
  if (throws) throw 1;
}

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  for (int i = 0; i < 1000; i++) {
    try {
      publish(true, bad);
    } catch (int) {
    }
  }
  publish(false, bad);
  return *kept;
}
