// stack-buffer-overflow: a store that the optimizer can see to be outside, and would drop.

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  int counts[4] = {0};
  if (bad) counts[4] = argc;
  return counts[0];
}
