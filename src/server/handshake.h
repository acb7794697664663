// What the engine and a fork server agree on before the first run, in either of AFL++'s protocols.
#pragma once

#include <sys/types.h>

#include "worker_link.h"

struct handshake {
  uint32_t words[3], word_count;  // The fork server's first.
  uint32_t replies[LINK_REPLIES], reply_count;
};

// Hides from the engine that the fork server takes turns, which is between that and the server.
void handshake_hear(struct handshake *handshake, void *buffer, ssize_t bytes);
bool handshake_takes_turns(const struct handshake *handshake);

// Whether the fork server's `word`, just heard, is its last and needs no reply.
bool handshake_ends_with(const struct handshake *handshake, uint32_t word);

// Returns false if the engine's `word` is the first request instead.
bool handshake_takes_reply(struct handshake *handshake, uint32_t word);

// Fills in the replies, the route of the input, and the map's size if that was announced. Returns
// false if the two sides have not understood each other.
bool handshake_describe(const struct handshake *handshake, struct link_launch *launch);
