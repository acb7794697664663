// double-free: the second delete[] must not take a token for the array's count.
// flags: -std=c++17

struct Counted {
  static inline volatile int alive;
  Counted() { alive = alive + 1; }
  ~Counted() { alive = alive - 1; }
};

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  Counted *volatile array = new Counted[3];
  delete[] array;
  if (bad) delete[] array;
  return Counted::alive;
}
