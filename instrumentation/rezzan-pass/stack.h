// Puts redzones on the stack, and sees to it that none outlives its frame.
#pragma once

#include "marks.h"
#include "scopes.h"

namespace rezzan {

// Moves static allocas to the top, where splitting the entry block leaves them static.
void gatherVariables(llvm::Function &function);

// Copies each by-value argument that could be overrun to a variable. Comes before any analysis.
void copyArguments(llvm::Function &function);

// Consumes the lifetime markers of the variables that it guards.
void guardVariables(llvm::Function &function, const Scopes &scopes, Flags flags);

// Tells the runtime of the ways to abandon frames that it cannot intercept.
void announceJumps(llvm::Function &function);

}  // namespace rezzan
