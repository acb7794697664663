// Addresses and ports of TCP and UDP. Any address but the wildcard and loopback ones bails.
#pragma once

#include "net/socket.h"

long loopback_bind(struct socket *socket, const struct address *address);

// Checks where the socket connects or sends to, and gives the address in its plain form.
struct address loopback_destination(const struct socket *socket, const struct address *address);

// Gives the socket a port unless it has one.
void loopback_take_port(struct socket *socket);

// After a failed connect: frees the address that it took. The port's number stays visible.
void loopback_give_back(struct socket *socket);

// The socket's address as a peer sees it.
struct address loopback_source(const struct socket *socket);

// The open socket that gets what `from` sends to `to`. NULL if the port has been this run's but
// nothing there would take it; any other port may be another process's, and bails.
struct socket *loopback_find(int type, const struct address *from, const struct address *to);
