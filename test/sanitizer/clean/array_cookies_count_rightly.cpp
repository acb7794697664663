// Every element is destroyed: with many arrays, wide alignment, and a library opened in between.
// flags: -std=c++17
#include <dlfcn.h>

static long alive;

template <int Alignment>
struct alignas(Alignment) Counted {
  Counted() { alive++; }
  ~Counted() { alive--; }
};

template <int Alignment>
static void churn(bool opens_library) {
  static Counted<Alignment> *arrays[5000];
  for (int i = 0; i < 5000; i++) arrays[i] = new Counted<Alignment>[i % 7];
  if (opens_library) dlopen("libm.so.6", RTLD_NOW);
  for (auto *array : arrays) delete[] array;
}

int main() {
  churn<1>(false);
  churn<16>(true);
  churn<64>(false);
  return alive != 0;
}
