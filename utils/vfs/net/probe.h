// What only the kernel knows about sockets. No other process can reach a probe's socket.
#pragma once

#include "net/socket.h"

// Fails as socket() would.
const struct socket_options *probe_default_options(int family, int type);

// What a new socket like this one reports for an option, once it is set to `wanted` if that is not
// NULL. Fails as setsockopt would.
int probe_option(const struct socket *socket, int level, int name, const int *wanted);

// What the kernel charges to an AF_UNIX sender's buffer for one piece of `bytes`.
size_t probe_message_cost(int type, size_t bytes);

// Bails unless the kernel would let the socket have the address, which no virtual socket holds.
void probe_address(const struct socket *socket, const struct address *address);

// Other processes come and go, so addresses are probed again from time to time.
void probe_forget_addresses(void);
