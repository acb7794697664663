// 10,000 levels of a function with many short-lived locals fit the usual 8 MiB, as they do under
// ASan. level: -O2
#include <stdio.h>
struct value {
  long kind, data;
};
__attribute__((noinline)) void fill(struct value *v, int n) {
  v->kind = n;
  v->data = 1;
}
#define STEP        \
  {                 \
    struct value v; \
    fill(&v, n);    \
    sum += v.data;  \
  }
__attribute__((noinline)) long walk(int n) {
  long sum = 0;
  if (n == 10000) return 0;
  STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP sum += walk(n + 1);
  STEP STEP STEP STEP STEP STEP STEP STEP return sum;
}
int main(void) { return walk(0) ? puts("ok") < 0 : 1; }
