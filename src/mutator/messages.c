// Mutates an input as a series of messages.
//
// The engine's own mutations pile up anywhere, so most of them break a delimiter or an earlier
// message, and the target never gets into the state for a later one. These change one message, or
// the order of whole ones. They run beside the engine's, not in their place.
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "socket_input.h"

// Protocols put the kind and the length of a message first.
enum { HEADER_BYTES = 4 };
// For each turn that the engine gives to an input.
enum { RANDOM_MUTANTS = 512, MOST_SWEEPS = 8 };
// Once the seeds have had theirs, sweeps must leave most of the time to other mutations.
enum { FREE_SWEEPS = 32, TURNS_PER_SWEEP = 4 };
enum { OTHER_VALUES = UINT8_MAX, REMEMBERED_SWEEPS = 1 << 16 };

struct mutator {
  uint64_t random;
  char *delimiter;
  size_t delimiter_bytes;
  uint8_t *data;
  size_t bytes, capacity;
  // A sweep gives a message every other kind. These are the places of this turn's.
  size_t sweeps[MOST_SWEEPS], sweep_steps_left;
  uint64_t turn_count, sweep_count;
  uint64_t swept[REMEMBERED_SWEEPS];
};

struct span {
  size_t start, bytes;
};

static size_t below(struct mutator *self, size_t limit) {
  self->random = self->random * 6364136223846793005 + 1442695040888963407;
  return limit ? (self->random >> 32) % limit : 0;
}

static struct span message_at(const struct mutator *self, const uint8_t *data, size_t bytes,
                              size_t start) {
  const uint8_t *end = memmem(data + start, bytes - start, self->delimiter, self->delimiter_bytes);
  return (struct span){start, end ? (size_t)(end - data) - start : bytes - start};
}

static struct span any_message(struct mutator *self, const uint8_t *data, size_t bytes) {
  struct span chosen = {0, 0};
  for (size_t start = 0, count = 1; start <= bytes; count++) {
    struct span message = message_at(self, data, bytes, start);
    if (!below(self, count)) chosen = message;
    start += message.bytes + self->delimiter_bytes;
  }
  return chosen;
}

// A message is swept once behind each predecessor, since most entries share most of theirs.
static void plan_sweeps(struct mutator *self, const uint8_t *data, size_t bytes) {
  uint64_t allowed = FREE_SWEEPS + self->turn_count++ / TURNS_PER_SWEEP - self->sweep_count;
  size_t count = 0, most = min_size(allowed, MOST_SWEEPS);
  for (size_t start = 0, previous = 0; start < bytes && count < most;) {
    struct span message = message_at(self, data, bytes, start);
    uint64_t pair = bytes_hash(data + previous, start + message.bytes - previous);
    uint64_t *known = &self->swept[pair % REMEMBERED_SWEEPS];
    if (message.bytes && *known != pair) self->sweeps[count++] = start;
    *known = pair;
    previous = start;
    start += message.bytes + self->delimiter_bytes;
  }
  self->sweep_count += count;
  self->sweep_steps_left = count * OTHER_VALUES;
}

static void take_sweep_step(struct mutator *self) {
  size_t step = --self->sweep_steps_left, at = self->sweeps[step / OTHER_VALUES];
  if (at < self->bytes) self->data[at] ^= 1 + step % OTHER_VALUES;
}

// Does nothing if the result would not fit. `text` lies outside the result.
static bool replace(struct mutator *self, struct span old, const void *text, size_t bytes) {
  size_t end = old.start + old.bytes;
  if (self->bytes - old.bytes + bytes > self->capacity) return false;
  memmove(self->data + old.start + bytes, self->data + end, self->bytes - end);
  memcpy(self->data + old.start, text, bytes);
  self->bytes += bytes - old.bytes;
  return true;
}

static void edit_byte(struct mutator *self, struct span *message) {
  size_t reach = below(self, 2) ? message->bytes : 1 + below(self, HEADER_BYTES);
  size_t at = message->start + below(self, reach < message->bytes ? reach : message->bytes);
  uint8_t value = below(self, UINT8_MAX + 1);
  switch (message->bytes ? below(self, 6) : 0) {
    case 0: message->bytes += replace(self, (struct span){at, 0}, &value, 1); break;
    case 1: message->bytes -= replace(self, (struct span){at, 1}, "", 0); break;
    case 2: self->data[at] ^= 1 << value % 8; break;
    default: self->data[at] = value;
  }
}

static bool insert_delimiter(struct mutator *self, size_t at) {
  return replace(self, (struct span){at, 0}, self->delimiter, self->delimiter_bytes);
}

// `source` is the input as it was, or another entry of the queue.
static void rearrange(struct mutator *self, struct span message, const uint8_t *source,
                      size_t source_bytes) {
  struct span other = any_message(self, source, source_bytes);
  size_t end = message.start + message.bytes;
  switch (below(self, 5)) {
    case 0: replace(self, message, source + other.start, other.bytes); break;
    case 1: insert_delimiter(self, message.start + below(self, message.bytes)); break;
    case 2:
      if (insert_delimiter(self, message.start))
        replace(self, (struct span){message.start, 0}, source + other.start, other.bytes);
      break;
    case 3:
      if (insert_delimiter(self, end))
        replace(self, (struct span){end + self->delimiter_bytes, 0}, source + other.start,
                other.bytes);
      break;
    default:
      if (end < self->bytes)
        replace(self, (struct span){message.start, message.bytes + self->delimiter_bytes}, "", 0);
  }
}

// The engine's interface for custom mutators.
void *afl_custom_init(void *engine, unsigned seed);
unsigned afl_custom_fuzz_count(void *state, const uint8_t *input, size_t bytes);
size_t afl_custom_fuzz(void *state, uint8_t *input, size_t bytes, uint8_t **result, uint8_t *other,
                       size_t other_bytes, size_t most_bytes);
const char *afl_custom_describe(void *state, size_t room);
void afl_custom_deinit(void *state);

void *afl_custom_init(void *engine, unsigned seed) {
  (void)engine;
  const char *chosen = getenv(PEER_MUTATOR_ENV);
  struct mutator *self = calloc(1, sizeof *self);
  char *delimiter = strdup(chosen && *chosen ? chosen : PEER_DEFAULT_DELIMITER);
  if (!self || !delimiter) abort();
  self->random = seed;
  self->delimiter = delimiter;
  self->delimiter_bytes = strlen(delimiter);
  unsetenv(PEER_MUTATOR_ENV);
  return self;
}

unsigned afl_custom_fuzz_count(void *state, const uint8_t *input, size_t bytes) {
  struct mutator *self = state;
  plan_sweeps(self, input, bytes);
  return self->sweep_steps_left + RANDOM_MUTANTS;
}

size_t afl_custom_fuzz(void *state, uint8_t *input, size_t bytes, uint8_t **result, uint8_t *other,
                       size_t other_bytes, size_t most_bytes) {
  struct mutator *self = state;
  size_t capacity = bytes > most_bytes ? bytes : most_bytes;
  if (capacity != self->capacity && !(self->data = realloc(self->data, capacity + 1))) abort();
  self->capacity = capacity;
  *result = memcpy(self->data, input, self->bytes = bytes);
  struct span message = any_message(self, input, bytes);
  if (self->sweep_steps_left) {
    take_sweep_step(self);
  } else if (below(self, 4)) {
    do edit_byte(self, &message);
    while (!below(self, 3));
  } else if (other && below(self, 2)) {
    rearrange(self, message, other, other_bytes);
  } else {
    rearrange(self, message, input, bytes);
  }
  return self->bytes;
}

const char *afl_custom_describe(void *state, size_t room) {
  (void)state, (void)room;
  return "op:messages";
}

void afl_custom_deinit(void *state) {
  struct mutator *self = state;
  free(self->delimiter);
  free(self->data);
  free(self);
}
