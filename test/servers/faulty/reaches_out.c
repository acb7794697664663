// reaches_out PORT TCP_PORT UDP_PORT: a server that calls two other ports of loopback, before its
// fork server, in start-up and for each message. A message that begins with 'X' makes it bail.
#include "serve.h"

static void reach_out(char **argv) {
  struct sockaddr_in tcp = loopback(argv[2]), udp = loopback(argv[3]);
  struct msghdr header = {&udp, sizeof udp, &(struct iovec){"x", 1}, 1};
  int stream = socket(AF_INET, SOCK_STREAM, 0), datagram = socket(AF_INET, SOCK_DGRAM, 0);
  connect(stream, (struct sockaddr *)&tcp, sizeof tcp);
  sendto(stream, "x", 1, MSG_FASTOPEN | MSG_NOSIGNAL, (struct sockaddr *)&tcp, sizeof tcp);
  sendto(datagram, "x", 1, 0, (struct sockaddr *)&udp, sizeof udp);
  sendmsg(datagram, &header, 0);
  sendmmsg(datagram, &(struct mmsghdr){header}, 1, 0);
}

int main(int argc, char **argv) {
  reach_out(argv);
  if (argc > 4) return 0;
  int listener = listen_on(SOCK_STREAM, argv[1]);
  __AFL_INIT();
  reach_out(argv);
  int client = accept(listener, NULL, NULL);
  for (char message[64]; read(client, message, sizeof message) > 0; reach_out(argv))
    if (message[0] == 'X') execl(argv[0], argv[0], argv[1], argv[2], argv[3], "once", NULL);
}
