// The order of the steps that instrument a module.
#pragma once

#include <llvm/IR/Module.h>

namespace rezzan {

// Instruments what is marked, and takes the marks away.
void instrumentModule(llvm::Module &module);

}  // namespace rezzan
