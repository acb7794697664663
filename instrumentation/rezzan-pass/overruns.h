// Accesses that the optimizer can see to lie outside their variable.
//
// It takes them for unreachable: it splits the variable into registers, and drops what does not
// fit.
#pragma once

#include <llvm/IR/Module.h>

namespace rezzan {

// Makes such a variable escape just before the access. Runs again and again among the
// optimizations, which keep turning indices into constants. Returns whether it has changed the
// function.
bool pinOverruns(llvm::Function &function);

void removePins(llvm::Module &module);

}  // namespace rezzan
