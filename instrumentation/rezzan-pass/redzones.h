// How much room to leave around a variable.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Type.h>
#include <llvm/Support/Alignment.h>

#include "rezzan_abi.h"

namespace rezzan {

// `left` bytes of tokens, the object with its padding, `right` bytes of tokens.
struct Redzones {
  uint64_t left, padded, right;
};

inline bool holdsArray(const llvm::Type *type) {
  return type->isArrayTy() || (type->isStructTy() && llvm::any_of(type->subtypes(), holdsArray));
}

// An index runs further astray than a pointer to a single value does, and more so in a long array.
inline Redzones redzonesForGlobal(uint64_t bytes, bool isIndexed) {
  constexpr uint64_t kUnit = 2 * REZZAN_MIN_REDZONE, kMaxRight = 256 << 10;
  uint64_t padded = llvm::alignTo(bytes, REZZAN_WORD);
  if (!isIndexed && bytes <= REZZAN_MIN_REDZONE)
    return {REZZAN_MIN_REDZONE, padded, kUnit - padded};
  uint64_t right = std::clamp(bytes / 4, kUnit, kMaxRight);
  return {kUnit, padded, llvm::alignTo(bytes + right, kUnit) - padded};
}

// The bytes of tokens after a stack variable. They are ASan's, so that a recursion that fits the
// stack there fits here. The shortest makes REZZAN_MIN_REDZONE together with the padded word.
inline uint64_t redzoneInFrame(uint64_t bytes) {
  if (bytes && bytes <= 4) return REZZAN_WORD;
  if (bytes <= 16) return 32 - llvm::alignTo(bytes, REZZAN_WORD);
  if (bytes <= 128) return 32;
  if (bytes <= 512) return 64;
  return bytes <= 4096 ? 128 : 256;
}

// Programs have thousands of string literals, and every fork pays for the pages that they fill.
inline Redzones redzonesForLiteral(uint64_t bytes) {
  return {REZZAN_MIN_REDZONE, llvm::alignTo(bytes, REZZAN_WORD), 2 * REZZAN_MIN_REDZONE};
}

}  // namespace rezzan
