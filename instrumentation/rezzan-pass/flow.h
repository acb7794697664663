// Forward data flow over sets of facts that instructions add and remove.
#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

namespace rezzan {

enum class Paths { Some, All };

// `step` applies one instruction to the facts. `visit` then sees each reachable instruction with
// the facts that hold before it, on some path or on all paths from the entry.
template <class Step, class Visit>
void followFacts(llvm::Function &function, unsigned count, Paths paths, Step step, Visit visit) {
  llvm::ReversePostOrderTraversal<llvm::Function *> order(&function);
  llvm::DenseMap<const llvm::BasicBlock *, llvm::BitVector> after;
  auto before = [&](llvm::BasicBlock *block) {
    llvm::BitVector facts(count, paths == Paths::All && !block->isEntryBlock());
    for (llvm::BasicBlock *predecessor : llvm::predecessors(block)) {
      auto known = after.find(predecessor);
      if (known == after.end()) continue;
      if (paths == Paths::All)
        facts &= known->second;
      else
        facts |= known->second;
    }
    return facts;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (llvm::BasicBlock *block : order) {
      llvm::BitVector facts = before(block);
      for (llvm::Instruction &instruction : *block) step(instruction, facts);
      llvm::BitVector &known = after[block];
      changed |= known != facts;
      known = std::move(facts);
    }
  }
  for (llvm::BasicBlock *block : order) {
    llvm::BitVector facts = before(block);
    for (llvm::Instruction &instruction : *block) {
      visit(instruction, facts);
      step(instruction, facts);
    }
  }
}

}  // namespace rezzan
