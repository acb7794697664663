// When the tokens of a frame come and go.
#pragma once

#include "emit.h"
#include "marks.h"
#include "scopes.h"

namespace rezzan {

// Moves `variables`, which are static allocas of one function, into a frame with redzones.
void guardInFrame(llvm::ArrayRef<llvm::AllocaInst *> variables, const Scopes &scopes, Flags flags);

}  // namespace rezzan
