// Outside a campaign: a fresh run whose output and status are the user's to see.
#pragma once

#include "server/server.h"

// If there can be no such run, the result is lost and the status's `failure` says why.
struct result show_fresh_run(struct server *server);
