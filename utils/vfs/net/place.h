// The place where the peer meets the target, and the places that the target uses instead.
#pragma once

#include "net/peer.h"

void place_start(const struct peer_setting *setting);

// Whether it is the chosen place, for a socket of this kind.
bool place_is_chosen(const struct socket *socket, const struct address *address);

// Writes an address as AFL_PROFILE_SOCKET would name it. Returns the length.
size_t place_spell(char *text, size_t capacity, const struct socket *socket,
                   const struct address *address);

// Adds to a list for users, such as "tcp:80, udp:53", unless it is there or does not fit.
void place_add_to_list(char list[PEER_PLACES_BYTES], const struct socket *socket,
                       const struct address *address);
