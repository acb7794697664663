#include "files/queue.h"

#include "base/bytes.h"
#include "core/memory.h"

struct packet *packet_fill(struct io *io, size_t bytes, size_t capacity, size_t done) {
  struct packet *packet = run_allocate(sizeof *packet);
  *packet = (struct packet){.data = run_allocate(capacity), .capacity = capacity, .end = bytes};
  size_t got = io_get(io, packet->data, bytes);
  if (got < bytes) io_abandon(done + got);
  return packet;
}

void queue_append(struct queue *queue, struct packet *packet) {
  *(queue->first ? &queue->last->next : &queue->first) = packet;
  queue->last = packet;
  queue->count++;
  queue->bytes += packet_bytes(packet);
  queue->cost += packet->cost;
}

void queue_consume(struct queue *queue, size_t bytes) {
  struct packet *packet = queue->first;
  packet->start += bytes;
  queue->bytes -= bytes;
  if (packet_bytes(packet)) return;
  queue->first = packet->next;
  queue->count--;
  queue->cost -= packet->cost;
  run_free(packet->data, packet->capacity);
  run_free(packet, sizeof *packet);
}

size_t queue_copy_out(const struct queue *queue, struct io *io, const struct packet *stop) {
  size_t done = 0;
  for (const struct packet *packet = queue->first; packet && io->left; packet = packet->next) {
    size_t step = min_size(packet_bytes(packet), io->left);
    size_t moved = io_put(io, packet->data + packet->start, step);
    done += moved;
    if (moved < step) io_abandon(done);
    if (packet == stop) break;
  }
  return done;
}

void queue_discard(struct queue *queue, size_t bytes) {
  while (bytes) {
    size_t step = min_size(packet_bytes(queue->first), bytes);
    queue_consume(queue, step);
    bytes -= step;
  }
}
