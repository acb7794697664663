// Data on its way through a pipe or a socket.
#pragma once

#include "core/user.h"

struct packet {
  struct packet *next;
  uint8_t *data;
  uint32_t capacity, start, end;  // The unread bytes are [start, end).
  uint32_t cost;                  // Its share of a socket's buffer.
  struct envelope *envelope;      // A socket's sender and passed files, or NULL.
};

struct queue {
  struct packet *first, *last;
  size_t count, bytes, cost;
};

// Takes `bytes` from `io`, of which `done` bytes have been sent already. Not yet in any queue.
struct packet *packet_fill(struct io *io, size_t bytes, size_t capacity, size_t done);

static inline size_t packet_bytes(const struct packet *packet) {
  return packet->end - packet->start;
}

void queue_append(struct queue *queue, struct packet *packet);

// Marks `bytes` of the first packet as read, and drops it if they were its last.
void queue_consume(struct queue *queue, size_t bytes);

// Copies from the front, across packets, until `io` is full or `stop` has been copied.
size_t queue_copy_out(const struct queue *queue, struct io *io, const struct packet *stop);

void queue_discard(struct queue *queue, size_t bytes);
