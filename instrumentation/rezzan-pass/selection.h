// Finds the accesses of a function that may go wrong.
#pragma once

#include <vector>

#include "objects.h"
#include "scopes.h"

namespace rezzan {

struct Selection {
  std::vector<Access> accesses;                 // In the order of the instructions.
  std::vector<llvm::MemIntrinsic *> ranges;     // Checked by the runtime.
  std::vector<llvm::MemCpyInst *> shortCopies;  // Their operands may overlap.
  std::vector<llvm::IntrinsicInst *> masked;
};

Selection selectAccesses(llvm::Function &function, const Scopes &scopes, Objects &objects);

}  // namespace rezzan
