// What a function's lifetime markers say about its variables.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IntrinsicInst.h>

namespace rezzan {

struct Scope {
  llvm::SmallVector<llvm::Instruction *, 1> starts;
  llvm::SmallVector<llvm::Instruction *, 1> ends;  // Only those after which more can happen.
  bool isUsedOutside = false;
};

struct Scopes {
  // Empty if the markers cannot be trusted. Variables without a scope last as long as the call.
  llvm::MapVector<llvm::AllocaInst *, Scope> ofVariable;
  // Accesses to a named variable that is out of scope on every path.
  llvm::SmallPtrSet<llvm::Instruction *, 4> outOfScope;
  // Every marker, with its variable if that is known.
  llvm::SmallVector<std::pair<llvm::Instruction *, llvm::AllocaInst *>> markers;
};

Scopes findScopes(llvm::Function &function);

}  // namespace rezzan
