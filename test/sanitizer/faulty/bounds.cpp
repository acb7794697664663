// bounds STORAGE TYPE OPERATION INDEX: accesses one element of an array of 10, at any index.
#include <alloca.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

struct Pair {
  int first, second;
};

struct Triple {
  char bytes[3];
};

class Counter {
  long count = 0;
  short step = 1;
};

constexpr int kCount = 10;

template <class T>
__attribute__((noinline)) void touch(T *array, const std::string &operation, long index) {
  static T value;
  asm volatile("" : : "r"(array), "r"(&value) : "memory");
  if (operation == "write")
    array[index] = value;
  else
    value = array[index];
  asm volatile("" : : "r"(array), "r"(&value) : "memory");
}

template <class T>
void run(const std::string &storage, const std::string &operation, long index) {
  volatile int count = kCount;
  if (storage == "stack") {
    T array[kCount];
    touch(array, operation, index);
  } else if (storage == "alloca") {
    touch(static_cast<T *>(alloca(count * sizeof(T))), operation, index);
  } else if (storage == "malloc") {
    touch(static_cast<T *>(malloc(kCount * sizeof(T))), operation, index);
  } else if (storage == "new") {
    touch(new T[kCount], operation, index);
  }
}

#define TYPE(name, T)                                       \
  if (type == name) {                                       \
    static T global[kCount];                                \
    if (storage == "global") touch(global, argv[3], index); \
    run<T>(storage, argv[3], index);                        \
    return 0;                                               \
  }

int main(int, char **argv) {
  const std::string storage = argv[1], type = argv[2];
  const long index = atol(argv[4]);
  TYPE("char", char)
  TYPE("short", short)
  TYPE("wchar_t", wchar_t)
  TYPE("int64_t", int64_t)
  TYPE("pointer", void *)
  TYPE("long double", long double)
  TYPE("Triple", Triple)
  TYPE("Pair", Pair)
  TYPE("Counter", Counter)
  return 2;
}
