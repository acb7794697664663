// stack-buffer-overflow: redzones of live frames survive an exception.

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char local[9];
  volatile char *volatile p = local;
  try {
    throw 1;
  } catch (int) {
  }
  p[8 + bad] = 1;
  return 0;
}
