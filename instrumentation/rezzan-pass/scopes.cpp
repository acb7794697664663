#include "scopes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "accesses.h"
#include "emit.h"
#include "flow.h"

using namespace llvm;

namespace rezzan {
namespace {

bool isStart(const Instruction &marker) {
  return cast<IntrinsicInst>(marker).getIntrinsicID() == Intrinsic::lifetime_start;
}

// Whether the function is left after `end` before anything could use the variable.
bool leadsStraightOut(const Instruction &end) {
  constexpr int kMaxSteps = 200;
  const Instruction *next = end.getNextNode();
  for (int steps = 0; steps < kMaxSteps; steps++) {
    if (isa<ReturnInst>(next) || isa<ResumeInst>(next)) return true;
    if (next->mayReadOrWriteMemory() && !next->isLifetimeStartOrEnd() && !isToolCode(*next))
      return false;
    if (!next->isTerminator())
      next = next->getNextNode();
    else if (const BasicBlock *successor = next->getParent()->getSingleSuccessor())
      next = &successor->front();
    else
      return false;
  }
  return false;
}

void findUsesOutside(Function &function, Scopes &scopes) {
  DenseMap<const Value *, unsigned> indexOf;  // Of a variable, and of each of its markers.
  for (auto &entry : scopes.ofVariable) indexOf.try_emplace(entry.first, indexOf.size());
  for (auto [marker, variable] : scopes.markers)
    if (indexOf.count(variable)) indexOf.try_emplace(marker, indexOf.lookup(variable));
  auto step = [&](Instruction &instruction, BitVector &inScope) {
    if (instruction.isLifetimeStartOrEnd() && indexOf.count(&instruction))
      inScope[indexOf[&instruction]] = isStart(instruction);
  };
  auto visit = [&](Instruction &instruction, const BitVector &inScope) {
    for (const Access &access : accessesOf(instruction)) {
      auto *variable = dyn_cast<AllocaInst>(getUnderlyingObject(access.pointer()));
      if (!variable || !indexOf.count(variable) || inScope[indexOf[variable]]) continue;
      scopes.outOfScope.insert(&instruction);
      scopes.ofVariable[variable].isUsedOutside = true;
    }
  };
  followFacts(function, scopes.ofVariable.size(), Paths::Some, step, visit);
}

}  // namespace

Scopes findScopes(Function &function) {
  Scopes scopes;
  // A second return from setjmp enters scopes without passing their start.
  bool isTrusted = !function.callsFunctionThatReturnsTwice();
  for (Instruction &instruction : instructions(function)) {
    auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (!intrinsic) continue;
    if (intrinsic->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp) isTrusted = false;
    if (!intrinsic->isLifetimeStartOrEnd()) continue;
    AllocaInst *variable = findAllocaForValue(intrinsic->getArgOperand(1), true);
    scopes.markers.emplace_back(intrinsic, variable);
    // A marker that several variables share might start any of them.
    if (!variable) isTrusted = false;
  }
  if (!isTrusted) return scopes;
  for (auto [marker, variable] : scopes.markers) {
    if (isStart(*marker))
      scopes.ofVariable[variable].starts.push_back(marker);
    else if (!leadsStraightOut(*marker))
      scopes.ofVariable[variable].ends.push_back(marker);
  }
  scopes.ofVariable.remove_if([](auto &entry) { return entry.second.starts.empty(); });
  if (!scopes.ofVariable.empty()) findUsesOutside(function, scopes);
  return scopes;
}

}  // namespace rezzan
