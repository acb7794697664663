#include "server/handshake.h"

#include <string.h>

#include "base/bytes.h"
#include "handshake_words.h"

void handshake_hear(struct handshake *handshake, void *buffer, ssize_t bytes) {
  if (bytes != sizeof *handshake->words || handshake->word_count == COUNT_OF(handshake->words))
    return;
  memcpy(&handshake->words[handshake->word_count++], buffer, bytes);
  if (handshake->word_count == 2 && handshake_takes_turns(handshake))
    memcpy(buffer, &(uint32_t){handshake->words[1] & ~NEW_TAKES_TURNS}, bytes);
}

bool handshake_takes_turns(const struct handshake *handshake) {
  return is_new_hello(handshake->words[0]) && handshake->words[1] & NEW_TAKES_TURNS;
}

bool handshake_ends_with(const struct handshake *handshake, uint32_t word) {
  uint32_t hello = handshake->words[0];
  if (is_new_hello(hello)) return handshake->word_count > 1 && word == hello;
  return handshake->word_count == 1 && !(hello & (OLD_SHARED_INPUT | OLD_DICTIONARY));
}

// A request says only whether the run before it timed out.
bool handshake_takes_reply(struct handshake *handshake, uint32_t word) {
  if (word <= 1) return false;
  if (handshake->reply_count < LINK_REPLIES) handshake->replies[handshake->reply_count++] = word;
  return true;
}

bool handshake_describe(const struct handshake *handshake, struct link_launch *launch) {
  const uint32_t *words = handshake->words, hello = words[0], reply = handshake->replies[0];
  memcpy(launch->replies, handshake->replies, sizeof launch->replies);
  launch->reply_count = handshake->reply_count;
  if (is_new_hello(hello)) {
    launch->map_bytes = words[1] & NEW_HAS_SIZE ? words[2] : 0;
    launch->input_is_in_memory = words[1] & NEW_SHARED_INPUT;
    return reply == ~hello;
  }
  launch->map_bytes = old_map_bytes(hello);
  launch->input_is_in_memory = reply & OLD_SHARED_INPUT;
  return handshake->word_count > 0;
}
