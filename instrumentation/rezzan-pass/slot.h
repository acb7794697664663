// The stack memory of one guarded variable: its redzones, itself, and a pointer to its description.
#pragma once

#include "emit.h"
#include "marks.h"
#include "redzones.h"

namespace rezzan {

class Slot {
 public:
  // Takes the place of `variable`, a static alloca, and erases it.
  Slot(llvm::AllocaInst &variable, Precision precision);

  void addRedzones(Builder &builder) const;
  void eraseRedzones(Builder &builder) const;

  // True after addRedzones. Before it, leftovers on the stack may make it true too.
  llvm::Value *mayHaveRedzones(Builder &builder) const;

  // Covers the variable with tokens, and uncovers it.
  void endScope(Builder &builder) const;
  void clearScope(Builder &builder) const;

 private:
  // Offsets count from the start of the variable.
  llvm::Value *at(Builder &builder, int64_t offset, llvm::Type *type = nullptr) const;
  void storeTokens(Builder &builder, int64_t offset, uint64_t bytes, rezzan_kind kind,
                   unsigned boundary = 0) const;
  void storeZeros(Builder &builder, int64_t offset, uint64_t bytes) const;
  bool isSmall() const;

  llvm::AllocaInst *storage_;
  llvm::Constant *description_;
  uint64_t start_;  // Of the variable in `storage_`.
  uint64_t bytes_;
  bool isIndexed_;
  Redzones zones_;
};

}  // namespace rezzan
