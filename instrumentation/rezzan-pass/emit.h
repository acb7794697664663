// Small pieces of IR that all parts of the pass emit.
#pragma once

#include "release.h"

namespace rezzan {

// Inserts before an instruction, with a debug location that reports can use.
class Builder : public llvm::IRBuilder<> {
 public:
  explicit Builder(llvm::Instruction *before);
  Builder(llvm::Instruction *before, const llvm::Instruction &source);

  llvm::Module &module() const { return *GetInsertBlock()->getModule(); }

  llvm::PointerType *bytePointerType() { return release::pointerTo(getInt8Ty()); }

  // `pointer` plus `offset` bytes, as a pointer to `type` or to bytes.
  llvm::Value *at(llvm::Value *pointer, int64_t offset, llvm::Type *type = nullptr);

  // The top byte of the word that `pointer` points into.
  llvm::Value *topByteOf(llvm::Value *pointer);

  // Whether the byte at `pointer` is the mark.
  llvm::Value *isMark(llvm::Value *pointer);

  // Calls the runtime. The signature follows from the arguments.
  llvm::CallInst *callRuntime(const llvm::Twine &name, llvm::ArrayRef<llvm::Value *> arguments,
                              llvm::Type *result = nullptr);
};

// A constant that only reports read, as a byte pointer.
llvm::Constant *privateRecord(llvm::Module &module, llvm::Constant *contents);
llvm::Constant *privateString(llvm::Module &module, llvm::StringRef text);

// The first instruction after the static allocas.
llvm::Instruction *bodyOf(llvm::Function &function);

// Where to put code that must run when `function` returns.
llvm::SmallVector<llvm::Instruction *> returnPoints(llvm::Function &function);

llvm::MDNode *rarely(llvm::LLVMContext &context);

// Splits the block, and returns the end of a new one that runs if `condition` holds.
llvm::Instruction *rarelyIf(llvm::Value *condition, llvm::Instruction *before);

inline const llvm::DataLayout &layoutOf(const llvm::Instruction &instruction) {
  return instruction.getModule()->getDataLayout();
}

inline bool hasPrefix(llvm::StringRef text, llvm::StringRef prefix) {
  return text.consume_front(prefix);
}

// Whether a tool, such as the coverage pass, added this instruction.
inline bool isToolCode(const llvm::Instruction &instruction) {
  return instruction.hasMetadata("nosanitize");
}

}  // namespace rezzan
