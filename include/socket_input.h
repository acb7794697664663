// The input as a socket's peer: the user's setting, and the record of what both sides said.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PEER_DEFAULT_DELIMITER "-=^..^=-"

// Takes the delimiter to our custom mutator, which removes the variable.
#define PEER_MUTATOR_ENV "__REWIND_DELIMITER"

enum { PEER_FORKS = 64 };  // Of start-up, for which either side can be chosen.
enum { PEER_PATH_BYTES = 108, PEER_DELIMITER_BYTES = 256, PEER_PLACES_BYTES = 256 };

enum peer_kind { PEER_NONE, PEER_TCP, PEER_UDP, PEER_UNIX };

struct peer_setting {
  uint32_t kind;  // enum peer_kind
  uint16_t port;
  char path[PEER_PATH_BYTES + 1];  // As the user wrote it. An abstract name begins with '@'.
  char delimiter[PEER_DELIMITER_BYTES + 1];  // Not empty.
  // Found by trial. Then nobody answers there until the target has bound the place.
  bool is_client;
};

// Written by workers, for the messages that help a user to choose the setting.
struct peer_observations {
  uint32_t fork_count;  // Before the first message.
  bool has_bound;       // The target has bound the chosen place.
  bool has_met;         // The target has taken the peer's connection, or has made one to it.
  bool is_heard;        // The target has then waited, with the connection still open.
  bool has_called;      // The target has turned to the peer as to a server.
  // What it has bound or tried to reach until then, as in "tcp:80, udp:53".
  char places[PEER_PLACES_BYTES];
  // The latest call of start-up that could not be emulated and has failed, and why.
  int32_t refused_call;
  char refusal[PEER_PLACES_BYTES];
  // Without a peer: a socket on which the target has waited before it read any input.
  char awaited_place[PEER_PLACES_BYTES];
};

// A dialogue is a series of these, each followed by its bytes. utils/ reads it too.
struct peer_remark {
  uint32_t is_from_target;
  uint32_t is_end;  // That side has closed the connection.
  uint64_t bytes;
};
