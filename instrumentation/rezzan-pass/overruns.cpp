#include "overruns.h"

#include "address.h"
#include "emit.h"
#include "objects.h"

using namespace llvm;

namespace rezzan {
namespace {

constexpr const char *kPin = "__rezzan_pin";

// The constants among which `index` chooses.
SmallVector<uint64_t, 2> choicesOf(Value *index) {
  SmallVector<uint64_t, 2> choices;
  if (auto *widened = dyn_cast<ZExtInst>(index); widened && widened->getSrcTy()->isIntegerTy(1))
    return {0, 1};
  if (!isa<SelectInst, PHINode>(index)) return choices;
  for (Value *operand : drop_begin(cast<User>(index)->operand_values(), isa<SelectInst>(index)))
    if (auto *constant = dyn_cast<ConstantInt>(operand))
      choices.push_back(constant->getValue().sextOrTrunc(64).getZExtValue());
  // Otherwise it may be the counter of a loop, and the variable stays in memory anyway.
  if (choices.size() + isa<SelectInst>(index) < cast<User>(index)->getNumOperands())
    choices.clear();
  return choices;
}

bool overruns(const Access &access, const AllocaInst &variable) {
  const DataLayout &layout = layoutOf(variable);
  Address address = addressOf(access.pointer(), layout);
  if (address.base != &variable || address.terms.size() > 1) return false;
  auto isOutside = [&](uint64_t offset) {
    return SaturatingAdd(offset, access.bytes) > bytesOf(variable, layout);
  };
  if (address.terms.empty()) return isOutside(address.offset);
  const Address::Term &term = address.terms.front();
  return any_of(choicesOf(term.first),
                [&](uint64_t index) { return isOutside(address.offset + index * term.second); });
}

bool isPin(const Instruction *instruction) {
  const auto *call = dyn_cast<CallInst>(instruction);
  return call && call->getCalledOperand()->getName() == kPin;
}

void pin(AllocaInst &variable, Instruction &access) {
  Builder builder(&access);
  FunctionCallee callee =
      builder.module().getOrInsertFunction(kPin, builder.getVoidTy(), builder.bytePointerType());
  builder.CreateCall(callee, builder.at(&variable, 0))->setDoesNotThrow();
  // Or it would be removed as a store that nothing reads.
  if (auto *store = dyn_cast<StoreInst>(&access)) store->setVolatile(true);
}

}  // namespace

bool pinOverruns(Function &function) {
  if (!function.hasFnAttribute(Attribute::SanitizeAddress)) return false;
  bool isChanged = false;
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable || !variable->isStaticAlloca()) continue;
    Uses uses = usesOf(*variable);
    if (any_of(uses.users, isPin)) continue;
    for (Instruction *user : uses.users) {
      if (none_of(accessesOf(*user), [&](const Access &each) { return overruns(each, *variable); }))
        continue;
      pin(*variable, *user);
      isChanged = true;
    }
  }
  return isChanged;
}

void removePins(Module &module) {
  Function *callee = module.getFunction(kPin);
  if (!callee) return;
  for (User *call : make_early_inc_range(callee->users()))
    cast<Instruction>(call)->eraseFromParent();
  callee->eraseFromParent();
}

}  // namespace rezzan
