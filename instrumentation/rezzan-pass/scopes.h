// What a function's lifetime markers say about its variables.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IntrinsicInst.h>

namespace rezzan {

struct Scope {
  llvm::SmallVector<llvm::Instruction *, 1> starts;
  // Only those after which the variable could still be used. There, tokens cover it.
  llvm::SmallVector<llvm::Instruction *, 1> ends;
  // The calls whose second return comes back into the scope without passing a start.
  llvm::SmallVector<llvm::Instruction *, 0> reentries;
  // By the function itself, which needs no pointer that has escaped.
  bool mayBeUsedOutside = false;
};

struct Scopes {
  // Variables without a scope last as long as the call.
  llvm::MapVector<llvm::AllocaInst *, Scope> ofVariable;
  // The uses of a variable that some path reaches while it is out of scope.
  llvm::SmallPtrSet<const llvm::Instruction *, 4> mayBeOutOfScope;
  // The `ends` of all scopes.
  llvm::SmallPtrSet<const llvm::Instruction *, 8> coveringEnds;
  // The calls that return twice, such as setjmp.
  llvm::SmallVector<llvm::Instruction *> reentries;
  // Every marker, with its variable if that is known.
  llvm::SmallVector<std::pair<llvm::Instruction *, llvm::AllocaInst *>> markers;

  Scope of(llvm::AllocaInst &variable) const { return ofVariable.lookup(&variable); }
};

// Without `isWanted`, or if the markers cannot be trusted, no variable gets a scope.
Scopes findScopes(llvm::Function &function, bool isWanted);

}  // namespace rezzan
