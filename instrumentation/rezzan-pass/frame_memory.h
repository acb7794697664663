// The memory of a frame, and the code that puts tokens there and takes them away.
#pragma once

#include "emit.h"
#include "frame_layout.h"

namespace rezzan {

class FrameMemory {
 public:
  using Variable = FrameLayout::Variable;

  // Adds the code that finds the frame at the function's entry: on the stack or, if use after
  // return is being looked for, wherever the runtime says.
  FrameMemory(const FrameLayout &layout, Flags flags);

  // Where code goes that needs the frame for the whole call.
  llvm::Instruction *body() const { return body_; }

  // Comes last before a return. May split the block.
  void leave(llvm::Instruction *before) const;

  // Points the users of the original variables at the frame, and erases the originals.
  void replaceVariables() const;

  // Zone 0 includes the pointer to the record.
  void writeZone(Builder &builder, size_t index) const;
  void eraseZone(Builder &builder, size_t index) const;

  // Whether the word that ends at `offset` has the mark. Leftovers on the stack may have it too.
  llvm::Value *isMarkedBefore(Builder &builder, uint64_t offset) const;

  void padVariable(Builder &builder, const Variable &variable) const;
  void coverVariable(Builder &builder, const Variable &variable) const;
  // The first may lose the variable's contents. The second changes only tokens.
  void uncoverVariable(Builder &builder, const Variable &variable) const;
  void reviveVariable(Builder &builder, const Variable &variable) const;

 private:
  llvm::Value *at(Builder &builder, uint64_t offset, llvm::Type *type = nullptr) const;
  void enter(Flags flags);
  void redirectUses(llvm::Instruction &pointer, uint64_t offset) const;
  void storeTokens(Builder &builder, uint64_t offset, uint64_t bytes, rezzan_kind kind,
                   unsigned boundary = 0) const;
  void storeZeros(Builder &builder, uint64_t offset, uint64_t bytes) const;

  const FrameLayout &layout_;
  llvm::Constant *record_;
  llvm::Instruction *body_;
  llvm::AllocaInst *onStack_;
  llvm::Value *base_;  // `onStack_` itself if the frame never moves.
};

}  // namespace rezzan
