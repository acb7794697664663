// A custom mutator that sends chosen inputs: "a" until profiling is over, then each letter of $FEED
// in turn, $ROUNDS times over or for ever. A counter follows the letter, so that no two inputs are
// equal.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUIET_SECONDS = 3 };
static char input[32];

void *afl_custom_init(void *engine, unsigned seed) { return input; }
void afl_custom_deinit(void *state) {}

size_t afl_custom_fuzz(void *state, char *old, size_t old_bytes, char **out, char *other,
                       size_t other_bytes, size_t limit) {
  static time_t start;
  static unsigned long sent, fed;
  const char *feed = getenv("FEED"), *rounds = getenv("ROUNDS");
  if (!start) start = time(NULL);
  int is_quiet =
      time(NULL) - start < QUIET_SECONDS || (rounds && fed == atol(rounds) * strlen(feed));
  char first = is_quiet ? 'a' : feed[fed++ % strlen(feed)];
  *out = input;
  return sprintf(input, "%c%lu", first, sent++);
}
