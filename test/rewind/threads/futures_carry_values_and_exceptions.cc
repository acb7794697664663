// std::async tasks return and throw, each on its own stack.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <future>
#include <stdexcept>

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char **argv) {
  int first = first_byte(argv[1]);
  auto task = [](int value) { return value % 3 ? value * 2 : throw std::runtime_error("third"); };
  std::future<int> results[3];
  for (int i = 0; i < 3; i++) results[i] = std::async(std::launch::async, task, first + i);
  int thrown = 0;
  for (int i = 0; i < 3; i++) try {
      CHECK(results[i].get() == 2 * (first + i));
    } catch (const std::runtime_error &) {
      thrown++;
    }
  CHECK(thrown == 1 && std::uncaught_exception() == false);
}
