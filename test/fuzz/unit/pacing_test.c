// The choice between sleeping and yielding, on a simulated clock.
#include "server/pacing.h"

#include <assert.h>

enum { US = 1000, REQUESTS = 200000 };

static struct pacing pacing;
static uint64_t now_ns = 1;
static bool is_pinned = true;

static bool is_on_one_core(void) { return is_pinned; }

// Returns the share of requests that yield, in percent.
static unsigned simulate(uint64_t sleeping_ns, uint64_t yielding_ns) {
  unsigned yields = 0;
  for (int i = 0; i < REQUESTS; i++) {
    bool does_yield = pacing_choose(&pacing, now_ns, is_on_one_core);
    now_ns += does_yield ? yielding_ns : sleeping_ns;
    yields += does_yield;
  }
  return yields * 100 / REQUESTS;
}

int main(void) {
  assert(simulate(20 * US, 17 * US) >= 98);
  // A stranger comes to the core, and costs us next to nothing.
  uint64_t before_ns = now_ns;
  assert(simulate(40 * US, 3000 * US) == 0);
  assert(now_ns - before_ns < REQUESTS * 42UL * US);
  // It leaves again.
  simulate(100 * US, 90 * US);
  assert(simulate(20 * US, 17 * US) >= 98);
  assert(simulate(20 * US, 21 * US) < 30);
  assert(simulate(20 * US, 21 * US) == 0);
  // On several cores, yielding would keep two of them busy.
  is_pinned = false;
  assert(simulate(200 * US, 5 * US) == 0);
  return 0;
}
