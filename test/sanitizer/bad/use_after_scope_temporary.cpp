// stack-use-after-scope: a reference outlives a temporary.

struct Box {
  int value;
  __attribute__((noinline)) const int *get() const { return &value; }
};
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  Box named{1};
  const volatile int *volatile p = Box{2}.get();
  if (!bad) p = named.get();
  return *p != 1;
  return 0;
}
