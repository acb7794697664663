// heap-buffer-overflow: a search's "not found" result indexes a new[] array of smart pointers.
#include <memory>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  std::unique_ptr<int> *volatile table = new std::unique_ptr<int>[3];
  volatile int found = -bad;
  int *volatile entry = table[found].get();
  delete[] table;
  return 0;
}
