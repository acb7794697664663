// The memory accesses of an instruction.
#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include <optional>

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

// Whether `pointer` leads to ordinary memory of the program's.
bool isCheckable(const llvm::Value *pointer);

llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &instruction);

}  // namespace rezzan
