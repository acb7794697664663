// How each request is answered, by the supervisor's mode.
#pragma once

#include "server/server.h"

// Leaves the answer's coverage in the map. The result is never a bail.
struct result answer_request(struct server *server, uint64_t limit_ns);
