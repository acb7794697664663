#include "objects.h"

#include "address.h"
#include "emit.h"

using namespace llvm;

namespace rezzan {
namespace {

bool makesPointer(const User *user) {
  return isa<BitCastOperator, GEPOperator, PHINode, SelectInst>(user);
}

bool isOnlyLent(const Use &use, Instruction &user) {
  if (auto *call = dyn_cast<CallBase>(&user))
    return isToolCode(*call) ||
           (call->isArgOperand(&use) && (call->doesNotCapture(use.getOperandNo()) ||
                                         call->isByValArgument(use.getOperandNo())));
  return isa<ICmpInst>(user) || any_of(accessesOf(user), [&](const Access &access) {
           return access.operand == use.getOperandNo();
         });
}

// Calls `visit` for each use of a pointer into `object`, until it returns false.
template <class Visit>
bool allUses(Value &object, Visit visit) {
  SmallVector<Value *> pointers{&object};
  SmallPtrSet<Value *, 8> seen;
  while (!pointers.empty()) {
    for (Use &use : pointers.pop_back_val()->uses()) {
      if (!makesPointer(use.getUser())) {
        if (!visit(use, dyn_cast<Instruction>(use.getUser()))) return false;
      } else if (seen.insert(use.getUser()).second) {
        pointers.push_back(use.getUser());
      }
    }
  }
  return true;
}

}  // namespace

uint64_t bytesOf(const Value &object, const DataLayout &layout) {
  if (const auto *variable = dyn_cast<AllocaInst>(&object)) {
    auto bits = variable->getAllocationSizeInBits(layout);
    return bits ? bits->getKnownMinValue() / 8 : 0;
  }
  if (const auto *argument = dyn_cast<Argument>(&object))
    return argument->getPassPointeeByValueCopySize(layout);
  const auto *global = dyn_cast<GlobalVariable>(&object);
  if (!global || !global->getValueType()->isSized()) return 0;
  // The definition of an array may be shorter than a declaration says.
  if (!global->hasExactDefinition() && global->getValueType()->isArrayTy()) return 0;
  return layout.getTypeAllocSize(global->getValueType());
}

Uses usesOf(Value &object) {
  Uses uses;
  allUses(object, [&](const Use &use, Instruction *user) {
    if (user && user->isLifetimeStartOrEnd()) return true;
    if (user) uses.users.push_back(user);
    uses.escapes |= !user || !isOnlyLent(use, *user);
    return true;
  });
  return uses;
}

bool isAlwaysInBounds(Value &object, uint64_t bytes) {
  return allUses(object, [&](const Use &use, Instruction *user) {
    auto staysInside = [&](const Access &access) {
      if (access.operand != use.getOperandNo()) return false;
      Address address = addressOf(access.pointer(), layoutOf(*user));
      return address.base == &object && address.isAlwaysWithin(access.bytes, bytes);
    };
    return user && (user->isLifetimeStartOrEnd() || any_of(accessesOf(*user), staysInside));
  });
}

Objects::Objects(const Module &module)
    : poisonsByHand_(any_of(module, [](const Function &function) {
        return function.getName() == "__asan_poison_memory_region" ||
               hasPrefix(function.getName(), "__sanitizer_annotate_");
      })) {}

bool Objects::escapes(Value &object) {
  auto *global = dyn_cast<GlobalVariable>(&object);
  if (global && global->isConstant()) return false;
  if (global && !global->hasLocalLinkage()) return true;
  auto [known, isNew] = (global ? globalEscapes_ : variableEscapes_).try_emplace(&object);
  if (isNew) known->second = usesOf(object).escapes;
  return known->second;
}

bool Objects::isSafe(const Access &access) {
  const DataLayout &layout = layoutOf(*access.instruction);
  Address address = addressOf(access.pointer(), layout);
  if (!address.isAlwaysWithin(access.bytes, bytesOf(*address.base, layout))) return false;
  // A variable that is named outright is poisoned, if at all, by code close to it.
  return (address.terms.empty() && !poisonsByHand_) || !escapes(*address.base);
}

}  // namespace rezzan
