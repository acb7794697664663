// What can be known about a variable or a global from all of its uses.
#pragma once

#include <llvm/IR/Module.h>

#include "accesses.h"

namespace rezzan {

// 0 if unknown.
uint64_t bytesOf(const llvm::Value &object, const llvm::DataLayout &layout);

struct Uses {
  // Whether the address goes where we cannot follow it, and may be kept there.
  bool escapes = false;
  // The instructions that get a pointer into the object, other than to make another from it.
  llvm::SmallVector<llvm::Instruction *> users;
};

Uses usesOf(llvm::Value &object);

// Whether every use of `object` is an access that stays inside its `bytes`.
bool isAlwaysInBounds(llvm::Value &object, uint64_t bytes);

// Knows which objects of a module the program cannot poison by hand.
class Objects {
 public:
  explicit Objects(const llvm::Module &module);

  // Whether the access stays inside an object that holds no tokens while it is in scope.
  bool isSafe(const Access &access);

  // Before another function's turn: instrumenting has replaced the variables seen so far.
  void forgetVariables() { variableEscapes_.clear(); }

 private:
  bool escapes(llvm::Value &object);

  bool poisonsByHand_;
  llvm::DenseMap<const llvm::Value *, bool> globalEscapes_, variableEscapes_;
};

}  // namespace rezzan
