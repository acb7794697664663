// Values that change by a constant in each turn of a loop, and how many turns it takes.
//
// As in address.h, nothing here assumes that the program is correct. A loop that steps over its end
// is just what must be caught.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "address.h"
#include "emit.h"

namespace rezzan {

// By how much `value` grows in each turn: 0 if it is invariant, a step if it is a counter.
std::optional<int64_t> stepOf(llvm::Value *value, const llvm::Loop &loop);

// The same for an address.
std::optional<int64_t> strideOf(const Address &address, const llvm::Loop &loop);

// The address in the first turn, for code before the loop. It must have a stride.
llvm::Value *firstAddress(Builder &builder, const Address &address, const llvm::Loop &loop);

// The only way out of a loop, if in each turn it compares a counter with a limit.
struct LoopExit {
  llvm::PHINode *counter;
  int64_t step, lead;  // The counter plus `lead` is what is compared.
  llvm::Value *limit;
  llvm::CmpInst::Predicate leavesIf;
};

std::optional<LoopExit> exitOf(const llvm::Loop &loop);

struct LastTurn {
  llvm::Value *number;   // 64 bits. The first turn is 0.
  llvm::Value *isRight;  // Whether the loop really ends by then.
};

LastTurn lastTurnOf(Builder &builder, const LoopExit &exit, const llvm::Loop &loop);

}  // namespace rezzan
