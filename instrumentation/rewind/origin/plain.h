// The plain run of a target whose fork server has threads. It starts from the origin, does its own
// set-up with real threads and no gate, and skips the stock server's fork.
#pragma once

#include "worker_link.h"

// Makes this new child of the origin ready to go on from the loader. `launch` is copied.
void plain_prepare(const struct link_launch *launch);
