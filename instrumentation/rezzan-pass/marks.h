// Which functions and globals are to be instrumented, and how.
//
// Marks are set before optimization, from what the front end says under -fsanitize=address, and are
// attributes, so they survive until link time. Instrumenting takes them away.
//
// A marked function also keeps ASan's attribute while it is optimized. Without that, the optimizer
// moves loads above the tests that guard them, drops scopes, and inlines unchecked code.
#pragma once

#include <llvm/IR/Module.h>

#include <optional>

#include "rezzan_abi.h"

namespace rezzan {

using Flags = uint32_t;  // Of enum rezzan_flag.

void markModule(llvm::Module &module, Flags flags);

// Takes ASan's attribute away, so that its pass finds nothing to do.
void hideFromAsan(llvm::Module &module);

// Removes what ASan's pass adds even then.
void removeTracesOfAsan(llvm::Module &module);

// Gives ASan's attribute back to the functions that still await their checks.
void restrainOptimizer(llvm::Module &module);

std::optional<Flags> takeMark(llvm::Function &function);

struct GlobalMark {
  Flags flags;
  std::string name;
  std::string location;
};

std::optional<GlobalMark> takeMark(llvm::GlobalVariable &global);

}  // namespace rezzan
