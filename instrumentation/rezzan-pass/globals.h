// Puts redzones around globals, and leaves the records from which the runtime fills them.
#pragma once

#include "marks.h"

namespace rezzan {

// Comes after the functions are instrumented: checks rely on the original sizes.
void guardGlobals(llvm::Module &module);

// Adds the module's struct rezzan_unit. If instrumenting is left to the linker, the unit refers to
// a symbol that nothing defines, so that a link without the pass fails.
void addUnit(llvm::Module &module, Flags flags);
void settlePendingUnits(llvm::Module &module);

}  // namespace rezzan
