// An address as a sum, which tells how far apart two accesses are and how far one can stray.
//
// Only arithmetic that holds modulo 2^64 is used. LLVM's own analyses assume that the program has
// no undefined behaviour, and an index that has overflowed is just what must be caught.
#pragma once

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Value.h>

#include <optional>

namespace rezzan {

// base + the sum of each term's value times its scale + offset
struct Address {
  using Term = std::pair<llvm::Value *, uint64_t>;
  using Terms = llvm::SmallVector<Term, 2>;

  llvm::Value *base;
  Terms terms;  // Their values are 64 bits wide, or narrower and then signed.
  uint64_t offset = 0;

  // Whether `bytes` from here lie in the first `room` bytes after the base, whatever the terms are.
  bool isAlwaysWithin(uint64_t bytes, uint64_t room) const;
};

Address addressOf(llvm::Value *pointer, const llvm::DataLayout &layout);

}  // namespace rezzan
