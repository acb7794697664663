// With a peer there is no plain fork to bail to, so a bail in start-up would end the campaign.
// Instead the call fails, as it might in a container. What start-up has lived with stays refused in
// runs. Any other call of a run still bails, since the program may not expect it to fail.
#pragma once

#include "base/call.h"

// For a call that has bailed. Returns the negated errno that it fails with, or CALL_BAIL.
long refusals_answer(const struct call *call);
