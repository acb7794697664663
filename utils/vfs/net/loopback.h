// Addresses and ports of TCP and UDP.
//
// Any address but the wildcard and loopback ones bails, and so does a port that may be another
// process's. An isolated network has no other process, and takes every address for its own.
#pragma once

#include "net/socket.h"

long loopback_bind(struct socket *socket, const struct address *address);

// Checks where the socket connects or sends to, and gives the address in the socket's family.
struct address loopback_destination(const struct socket *socket, const struct address *address);

// Gives the socket a port unless it has one.
void loopback_take_port(struct socket *socket);

// Frees the host that a connect took. The port's number stays visible.
void loopback_give_back(struct socket *socket);

// The socket's address as a peer at `to` sees it.
struct address loopback_source(const struct socket *socket, const struct address *to);

// Whether the socket's own address takes in what is sent to `host`.
bool loopback_covers(const struct socket *socket, ip_host host);

// Whether another socket listens where this one wants to.
bool loopback_has_rival(const struct socket *socket);

// The open socket that gets what `from` sends to `to`, or NULL.
struct socket *loopback_find(int type, const struct address *from, const struct address *to);
