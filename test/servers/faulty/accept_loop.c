// The plainest server: it never exits, and its slow start-up comes after it has begun to listen.
// socket: tcp
#include <time.h>
#include "serve.h"

int main(int argc, char **argv) {
  int listener = listen_on(SOCK_STREAM, argv[1]);
  srand(time(NULL));
  for (volatile long step = 0; step < 20000000; step++) continue;
  for (;;) {
    struct sockaddr_in peer;
    int client = accept(listener, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    CHECK(client >= 0 && peer.sin_addr.s_addr == htonl(INADDR_LOOPBACK));
    converse(client);
  }
}
