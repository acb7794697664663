#include "scopes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "emit.h"
#include "flow.h"
#include "objects.h"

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

bool returnsTwice(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && (call->hasFnAttr(Attribute::ReturnsTwice) ||
                  call->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp);
}

// Shows `visit` each instruction with the variables, by their position, that are in scope there.
template <class Visit>
void followScopes(Function &function, const Scopes &scopes, Paths paths, Visit visit) {
  DenseMap<const Instruction *, unsigned> positionOf;
  for (auto [marker, variable] : scopes.markers)
    if (auto found = scopes.ofVariable.find(variable); found != scopes.ofVariable.end())
      positionOf[marker] = found - scopes.ofVariable.begin();
  auto step = [&](Instruction &instruction, BitVector &inScope) {
    if (instruction.isLifetimeStartOrEnd() && positionOf.count(&instruction))
      inScope[positionOf[&instruction]] = isStart(instruction);
  };
  followFacts(function, scopes.ofVariable.size(), paths, step, visit);
}

Scope &scopeAt(Scopes &scopes, unsigned position) {
  return (scopes.ofVariable.begin() + position)->second;
}

// Drops the ends of the variables that nothing can reach after them.
void findUsesOutside(Function &function, Scopes &scopes) {
  DenseMap<const Instruction *, SmallVector<unsigned, 1>> usedBy;
  SmallVector<bool> escapes;
  for (auto &entry : scopes.ofVariable) {
    Uses uses = usesOf(*entry.first);
    for (Instruction *user : uses.users)
      if (user->mayReadOrWriteMemory()) usedBy[user].push_back(escapes.size());
    escapes.push_back(uses.escapes);
  }
  followScopes(function, scopes, Paths::All, [&](Instruction &user, const BitVector &inScope) {
    for (unsigned position : usedBy.lookup(&user)) {
      if (inScope[position]) continue;
      scopes.mayBeOutOfScope.insert(&user);
      scopeAt(scopes, position).mayBeUsedOutside = true;
    }
  });
  for (unsigned position = 0; position < escapes.size(); position++) {
    Scope &scope = scopeAt(scopes, position);
    if (!escapes[position] && !scope.mayBeUsedOutside) scope.ends.clear();
    scopes.coveringEnds.insert(scope.ends.begin(), scope.ends.end());
  }
}

void findReentries(Function &function, Scopes &scopes) {
  followScopes(function, scopes, Paths::Some, [&](Instruction &call, const BitVector &inScope) {
    if (!returnsTwice(call)) return;
    for (unsigned position : inScope.set_bits())
      scopeAt(scopes, position).reentries.push_back(&call);
  });
}

}  // namespace

Scopes findScopes(Function &function, bool isWanted) {
  Scopes scopes;
  for (Instruction &instruction : instructions(function)) {
    if (returnsTwice(instruction)) scopes.reentries.push_back(&instruction);
    if (!instruction.isLifetimeStartOrEnd()) continue;
    AllocaInst *variable =
        findAllocaForValue(release::markedPointer(cast<IntrinsicInst>(instruction)), true);
    scopes.markers.emplace_back(&instruction, variable);
    // A marker that several variables share might start any of them.
    if (!variable) isWanted = false;
  }
  if (!isWanted) return scopes;
  for (auto [marker, variable] : scopes.markers) {
    if (isStart(*marker))
      scopes.ofVariable[variable].starts.push_back(marker);
    else if (!leadsStraightOut(*marker))
      scopes.ofVariable[variable].ends.push_back(marker);
  }
  scopes.ofVariable.remove_if([](auto &entry) { return entry.second.starts.empty(); });
  if (scopes.ofVariable.empty()) return scopes;
  findUsesOutside(function, scopes);
  if (!scopes.reentries.empty()) findReentries(function, scopes);
  return scopes;
}

}  // namespace rezzan
