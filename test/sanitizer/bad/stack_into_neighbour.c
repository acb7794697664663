// stack-buffer-overflow: a wide store into a short variable among many, whose redzones are
// shortest.

__attribute__((noinline)) void store(void *place, int is_wide) {
  if (is_wide)
    *(volatile long *)place = 0;
  else
    *(volatile int *)place = 0;
}

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  int a, b, c, d, e, f;
  int *volatile all[] = {&a, &b, &c, &d, &e, &f};
  for (int i = 0; i < 6; i++) store(all[i], bad && i == 2);
  return 0;
}
