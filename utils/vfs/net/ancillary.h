// The control data of sendmsg and recvmsg: passed descriptors, packet info and the like.
#pragma once

#include "net/socket.h"

// Fills in what the control data says about a message that is about to be sent.
void ancillary_read(const struct socket *socket, struct message *message,
                    const struct msghdr *header);

// Writes what the socket has asked to know about a received message. Returns the bytes used.
size_t ancillary_write(const struct socket *socket, struct message *message,
                       const struct msghdr *header);
