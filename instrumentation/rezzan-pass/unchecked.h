// Code that the user has exempted from checks.
#pragma once

#include "objects.h"

namespace rezzan {

// Under ASan, such code may use memory that the program has poisoned by hand, as a pool does for
// its list of free pieces. Here tokens stand there, so the runtime must supply the real bytes.
void seeThroughPoison(llvm::Function &function, Objects &objects);

}  // namespace rezzan
