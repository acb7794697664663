// libevent, with a periodic timer, and a greeting that leaves through sendfile.
// socket: tcp
// flags: -levent_core
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <fcntl.h>

#include "serve.h"

static const char *program;

static void on_tick(int fd, short what, void *unused) {}

static void on_data(struct bufferevent *client, void *unused) {
  static int messages;
  static char message[1 << 16];
  bufferevent_read(client, message, sizeof message);
  const char *reply = handle(&messages, message);
  bufferevent_write(client, reply, strlen(reply));
}

static void on_end(struct bufferevent *client, short what, void *unused) {
  bufferevent_free(client);
}

static void on_client(struct evconnlistener *listener, int fd, struct sockaddr *from, int length,
                      void *base) {
  struct bufferevent *client = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
  CHECK(evbuffer_add_file(bufferevent_get_output(client), open(program, O_RDONLY), 0, 4) == 0);
  bufferevent_setcb(client, on_data, NULL, on_end, NULL);
  bufferevent_enable(client, EV_READ);
}

int main(int argc, char **argv) {
  program = argv[0];
  struct event_base *base = event_base_new();
  event_add(event_new(base, -1, EV_PERSIST, on_tick, NULL), &(struct timeval){1});
  evconnlistener_new(base, on_client, base, 0, 0, listen_on(SOCK_STREAM | SOCK_NONBLOCK, argv[1]));
  return event_base_dispatch(base);
}
