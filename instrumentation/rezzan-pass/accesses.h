// Finds a function's memory accesses, and decides which of them need a check.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IntrinsicInst.h>

#include <vector>

namespace rezzan {

// Longer copies and fills go to the runtime.
constexpr uint64_t kMaxInlineBytes = 64;

// An access of a size known at compile time.
struct Access {
  llvm::Instruction *instruction;
  unsigned operand;  // The pointer, which other parts of the pass may replace.
  uint64_t bytes;
  llvm::Align align;
  bool isWrite;
  llvm::Type *type = nullptr;  // Of the value, if it is loaded or stored as one.

  llvm::Value *pointer() const { return instruction->getOperand(operand); }
};

llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &instruction);

// Whether every use of `object` is an access that stays inside its `bytes`.
bool isAlwaysInBounds(llvm::Value &object, uint64_t bytes);

struct Selection {
  std::vector<Access> accesses;
  std::vector<llvm::MemIntrinsic *> ranges;     // Checked by the runtime.
  std::vector<llvm::MemCpyInst *> shortCopies;  // Their operands may overlap.
  std::vector<llvm::IntrinsicInst *> masked;
};

// Leaves out what is provably safe or already checked, unless it is in `outOfScope`.
Selection selectAccesses(llvm::Function &function,
                         const llvm::SmallPtrSetImpl<llvm::Instruction *> &outOfScope);

}  // namespace rezzan
