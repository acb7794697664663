// How much room to leave around a variable.
#pragma once

#include <llvm/IR/Type.h>
#include <llvm/Support/Alignment.h>

#include "rezzan_abi.h"

namespace rezzan {

// `left` bytes of tokens, the object with its padding, `right` bytes of tokens.
struct Redzones {
  uint64_t left, padded, right;

  uint64_t total() const { return left + padded + right; }
};

inline bool holdsArray(const llvm::Type *type) {
  return type->isArrayTy() || (type->isStructTy() && llvm::any_of(type->subtypes(), holdsArray));
}

// An index runs further astray than a pointer to a single value does, and more so in a long array.
inline Redzones redzonesFor(uint64_t bytes, bool isIndexed, uint64_t maxRight) {
  constexpr uint64_t kUnit = 2 * REZZAN_MIN_REDZONE;
  uint64_t padded = llvm::alignTo(bytes, REZZAN_WORD);
  if (!isIndexed && bytes <= REZZAN_MIN_REDZONE)
    return {REZZAN_MIN_REDZONE, padded, kUnit - padded};
  uint64_t right = std::clamp(bytes / 4, kUnit, maxRight);
  return {kUnit, padded, llvm::alignTo(bytes + right, kUnit) - padded};
}

// Programs have thousands of string literals, and every fork pays for the pages that they fill.
inline Redzones redzonesForLiteral(uint64_t bytes) {
  return {REZZAN_MIN_REDZONE, llvm::alignTo(bytes, REZZAN_WORD), 2 * REZZAN_MIN_REDZONE};
}

}  // namespace rezzan
