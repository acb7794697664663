#include "server/pacing.h"

#include "base/bytes.h"
#include "base/nanoseconds.h"

enum { REQUESTS_PER_TURN = 8, ROUNDS = 32 };

// Runs this long have nothing to gain. With a stranger on the core, every yielding turn is longer.
#define SLOW_TURN_NS (4 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (16 * NS_PER_SECOND)

// A comparison that yielding loses may have been dear, so the next one comes ever later.
static void settle(struct pacing *pacing, uint64_t now_ns, bool yields) {
  pacing->pause_ns =
      yields ? 0 : min_size(2 * pacing->pause_ns + SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
  pacing->compare_at_ns = now_ns + (yields ? NS_PER_SECOND : pacing->pause_ns);
  pacing->is_comparing = false;
  pacing->yields = yields;
}

static void compare(struct pacing *pacing, uint64_t now_ns, uint64_t turn_ns) {
  if (!pacing->yields) {
    pacing->sleeping_turn_ns = turn_ns;
    pacing->yields = turn_ns < SLOW_TURN_NS / 2;
    return;
  }
  pacing->wins += turn_ns < pacing->sleeping_turn_ns;
  pacing->yields = false;
  if (turn_ns > SLOW_TURN_NS)
    settle(pacing, now_ns, false);
  else if (++pacing->rounds == ROUNDS)
    settle(pacing, now_ns, 2 * pacing->wins > ROUNDS);
}

static void begin_comparing(struct pacing *pacing) {
  pacing->is_comparing = true;
  pacing->yields = false;
  pacing->rounds = pacing->wins = 0;
}

bool pacing_choose(struct pacing *pacing, uint64_t now_ns, bool (*is_on_one_core)(void)) {
  if (++pacing->requests < REQUESTS_PER_TURN) return pacing->yields;
  uint64_t turn_ns = now_ns - pacing->turn_began_ns;
  pacing->turn_began_ns = now_ns;
  pacing->requests = 0;
  bool is_due = now_ns >= pacing->compare_at_ns;
  if (pacing->is_comparing)
    compare(pacing, now_ns, turn_ns);
  else if ((pacing->yields && turn_ns > SLOW_TURN_NS) || (is_due && is_on_one_core()))
    begin_comparing(pacing);
  else if (is_due)
    settle(pacing, now_ns, false);
  return pacing->yields;
}
