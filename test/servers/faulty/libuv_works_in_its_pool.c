// libuv, which hands each datagram of a batch to its pool of threads.
// socket: udp
// flags: -luv
#include <uv.h>

#include "serve.h"

static void lend(uv_handle_t *owner, size_t wanted, uv_buf_t *buffer) {
  static char space[2 << 16];
  *buffer = uv_buf_init(space, sizeof space);
}

static void work(uv_work_t *job) {
  static int messages;
  handle(&messages, job->data);
}

static void on_datagram(uv_udp_t *server, ssize_t bytes, const uv_buf_t *buffer,
                        const struct sockaddr *from, unsigned flags) {
  if (!from) return;
  uv_work_t *job = malloc(sizeof *job);
  job->data = strndup(buffer->base, bytes);
  uv_queue_work(server->loop, job, work, NULL);
}

int main(int argc, char **argv) {
  struct sockaddr_in address = loopback(argv[1]);
  uv_udp_t server;
  CHECK(uv_udp_init_ex(uv_default_loop(), &server, AF_INET | UV_UDP_RECVMMSG) == 0);
  CHECK(uv_udp_bind(&server, (struct sockaddr *)&address, 0) == 0);
  CHECK(uv_udp_recv_start(&server, lend, on_datagram) == 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
