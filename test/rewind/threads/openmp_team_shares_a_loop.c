// A team of OpenMP threads, made before the input, divides a loop and runs tasks.
// flags: -fopenmp
// stability: rewound
#include "../cases/check.h"

static unsigned char data[256];

int main(int argc, char **argv) {
  int members = 0, sum = 0, expected = 0, tasks = 0;
#pragma omp parallel num_threads(3) reduction(+ : members)
  members++;
  int bytes = read_input(argv[1], data, sizeof data);
#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(dynamic, 8) reduction(+ : sum)
    for (int i = 0; i < bytes; i++) sum += data[i];
#pragma omp single
    for (int i = 0; i < 4; i++) {
#pragma omp task
#pragma omp atomic
      tasks++;
    }
  }
  for (int i = 0; i < bytes; i++) expected += data[i];
  CHECK(members == 3 && sum == expected && tasks == 4);
  return 0;
}
