// Decides which words to look at, so that each access is checked and no word twice.
#pragma once

#include <vector>

#include "accesses.h"
#include "scopes.h"

namespace rezzan {

// One check, at the first of some accesses that lie close together and always run together.
// Offsets count from the address of that first one.
struct Check {
  struct Member {
    Access access;
    int64_t offset;
  };

  llvm::SmallVector<Member, 1> members;
  // The bytes whose words are looked at, ascending. With none, the runtime is always asked.
  llvm::SmallVector<int64_t, 2> probes;
  std::optional<unsigned> place;  // The first address modulo the word.
  bool needsTouch = false;        // See REZZAN_TOUCH_PREFIX.
};

// `accesses` is in the order of the function's instructions.
std::vector<Check> planChecks(llvm::Function &function, llvm::ArrayRef<Access> accesses,
                              const Scopes &scopes);

// For one lane of a masked access, whose address is not the access's operand.
Check checkOfLane(const Access &lane);

// Whether a check may move from after `instruction` to before it. The code generator is as free
// with the accesses themselves.
bool canBeOvertaken(const llvm::Instruction &instruction);

}  // namespace rezzan
