// Rewrites the selected accesses so that they are checked.
#pragma once

#include "accesses.h"

namespace rezzan {

void insertChecks(const Selection &selection);

// Stops the code generator from expanding calls such as memcmp, which would bypass interceptors.
void keepLibraryCalls(llvm::Function &function);

}  // namespace rezzan
