// What only the kernel knows about sockets. No other process can reach a probe's socket.
#pragma once

#include "net/socket.h"

// Fails as socket() would.
const struct socket_options *probe_default_options(int family, int type);

// A real socket, which the caller closes. Fails as socket() would.
long probe_open(int family, int type);

// What a new socket like this one reports for a number, by default or once it is set to `wanted`,
// of which only `bytes` are given. They fail as getsockopt and setsockopt would.
int probe_get_option(const struct socket *socket, int level, int name);
int probe_set_option(const struct socket *socket, int level, int name, int wanted, size_t bytes);

// The default of any other option. Returns its length.
size_t probe_get_value(const struct socket *socket, int level, int name, void *value, size_t room);

// What the kernel charges to an AF_UNIX sender's buffer for one piece of `bytes`.
size_t probe_message_cost(int type, size_t bytes);

// Bails unless the kernel would let the socket have the address, which no virtual socket holds.
// An isolated network asks nothing.
void probe_address(const struct socket *socket, const struct address *address);

// Other processes come and go, so addresses are probed again from time to time.
void probe_forget_addresses(void);
