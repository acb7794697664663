// Small pieces of IR that all parts of the pass emit.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace rezzan {

// Inserts before an instruction, with a debug location that reports can use.
class Builder : public llvm::IRBuilder<> {
 public:
  explicit Builder(llvm::Instruction *before);
  Builder(llvm::Instruction *before, const llvm::Instruction &source);

  llvm::Module &module() const { return *GetInsertBlock()->getModule(); }

  // `pointer` plus `offset` bytes, as a pointer to `type` or to bytes.
  llvm::Value *at(llvm::Value *pointer, int64_t offset, llvm::Type *type = nullptr);

  // Whether the byte at `pointer` is the mark.
  llvm::Value *isMark(llvm::Value *pointer);

  // Calls the runtime. The signature follows from the arguments.
  llvm::CallInst *callRuntime(const llvm::Twine &name, llvm::ArrayRef<llvm::Value *> arguments,
                              llvm::Type *result = nullptr);
};

llvm::Constant *privateString(llvm::Module &module, llvm::StringRef text);

// Where to put code that must run when `function` returns.
llvm::SmallVector<llvm::Instruction *> returnPoints(llvm::Function &function);

// Whether a tool, such as the coverage pass, added this instruction.
inline bool isToolCode(const llvm::Instruction &instruction) {
  return instruction.hasMetadata("nosanitize");
}

}  // namespace rezzan
