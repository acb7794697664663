// System V segments. Only the engine's can be attached: what a run wrote to any other would be seen
// outside, and could not be taken back.
#pragma once

#include "base/call.h"
#include "rewind/os/ranges.h"

long segments_attach(const struct call *call);
long segments_detach(const struct call *call);
long segments_control(const struct call *call);

// Where the target has attached the segment last; empty if it has not.
struct range segments_find(int id);
