// The other forms of new and delete reach the two that the program replaces.
// flags: -std=c++17 -fsized-deallocation
#include <stdlib.h>

#include <new>
static volatile int news, deletes;
void *operator new(size_t size) { return news++, malloc(size); }
void operator delete(void *block) noexcept { deletes++, free(block); }
int main() {
  int *volatile one = new int, *volatile many = new int[3],
                *volatile tried = new (std::nothrow) int;
  delete one;
  delete[] many;
  delete tried;
  return news != 3 || deletes != 3;
}
