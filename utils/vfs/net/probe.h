// What only the kernel knows about sockets. A probe's real socket never listens, connects or sends.
#pragma once

#include "net/socket.h"

// Fails as socket() would.
const struct socket_options *probe_default_options(int family, int type);

// Bails unless the kernel would let the socket have the address, which no virtual socket holds.
void probe_address(const struct socket *socket, const struct address *address);

// Other processes come and go, so addresses are probed again from time to time.
void probe_forget_addresses(void);
