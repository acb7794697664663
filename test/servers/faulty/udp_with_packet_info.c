// A datagram server that also watches the kernel's routing socket, and asks where each packet went.
// socket: udp
#include <linux/netlink.h>
#include <poll.h>
#include "serve.h"

int main(int argc, char **argv) {
  struct pollfd watched[] = {{listen_on(SOCK_DGRAM, argv[1]), POLLIN},
                             {socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), POLLIN}};
  int fd = watched[0].fd, messages = 0;
  CHECK(watched[1].fd >= 0 && setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int)) == 0);
  while (poll(watched, 2, -1) > 0) {
    char message[512] = "";
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in_pktinfo))];
    struct sockaddr_in peer;
    struct msghdr header = {&peer, sizeof peer, &(struct iovec){message, sizeof message},
                            1,     control,     sizeof control};
    CHECK(recvmsg(fd, &header, 0) >= 0 && CMSG_FIRSTHDR(&header));
    struct in_pktinfo *info = (struct in_pktinfo *)CMSG_DATA(CMSG_FIRSTHDR(&header));
    CHECK(info->ipi_addr.s_addr == htonl(INADDR_LOOPBACK));
    const char *reply = handle(&messages, message);
    sendto(fd, reply, strlen(reply), 0, (struct sockaddr *)&peer, sizeof peer);
  }
}
