// The engine's talk with its fork servers, of which the server takes over a part.
//
// The handshake passes, and the server listens. After it, each run is four calls:
//
//   write(request)   is taken
//   read(pid)        gets a pid that no process can have, so the engine's signals go nowhere
//   select or poll   brings the time limit; the server finds its answer here
//   read(status)     gets that answer
//
// If the rewind runtime was not loaded, or the handshake is not understood, the runs pass too. For
// a harness that takes turns (turn.h), the server then only relays them.
#pragma once

#include <sys/types.h>

#include "server/server.h"

// Each returns false if the call is to be passed on.
bool conversation_takes(int fd, const void *buffer, size_t bytes);
bool conversation_gives(int fd, void *buffer, size_t bytes, ssize_t *result);
bool conversation_awaits_limit(int fd);

// Returns false for a timeout.
bool conversation_run(int fd, uint64_t limit_ns);

void conversation_note_read(int fd, void *buffer, ssize_t bytes);
void conversation_note_close(int fd);
void conversation_end_all(void);
