// Takes checks out of tight loops.
//
// A loop gets a second copy, without checks on the accesses that move at a fixed stride. Before the
// loop, the runtime is asked whether all that they will touch is valid. If it is not, or cannot be
// told cheaply, the original runs, and so an error is reported at the very access that makes it.
// Coverage was added before, so both copies count the same edges.
#pragma once

#include "objects.h"

namespace rezzan {

// Comes before the accesses are selected, and labels those of the copy as tool code.
void hoistChecks(llvm::Function &function, Objects &objects);

}  // namespace rezzan
