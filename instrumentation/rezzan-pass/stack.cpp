#include "stack.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "accesses.h"
#include "slot.h"

using namespace llvm;

namespace rezzan {
namespace {

struct Guarded {
  Slot slot;
  Scope scope;
};

// The first instruction after the static allocas.
Instruction *bodyOf(Function &function) {
  Instruction *body = &function.getEntryBlock().front();
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && variable->isStaticAlloca()) body = variable->getNextNode();
  }
  return body;
}

void copyArgument(Argument &argument) {
  Function &function = *argument.getParent();
  const DataLayout &layout = function.getParent()->getDataLayout();
  Type *type = argument.getParamByValType();
  uint64_t bytes = layout.getTypeAllocSize(type);
  if (isAlwaysInBounds(argument, bytes)) return;
  Builder builder(bodyOf(function));
  AllocaInst *copy = builder.CreateAlloca(type);
  copy->setAlignment(layout.getValueOrABITypeAlignment(argument.getParamAlign(), type));
  argument.replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, copy->getAlign(), &argument, copy->getAlign(), bytes);
}

bool needsGuard(AllocaInst &variable, const Scopes &scopes) {
  if (variable.isSwiftError() || variable.isUsedWithInAlloca()) return false;
  if (!variable.isStaticAlloca()) return true;
  uint64_t bytes = *variable.getAllocationSizeInBits(variable.getModule()->getDataLayout()) / 8;
  return scopes.ofVariable.lookup(&variable).isUsedOutside || !isAlwaysInBounds(variable, bytes);
}

// Redzones appear where the scope starts, so a call pays only for the variables that it reaches.
void guardScope(const Guarded &guarded, Instruction *body) {
  if (guarded.scope.starts.empty()) {
    Builder builder(body);
    guarded.slot.addRedzones(builder);
  }
  for (Instruction *start : guarded.scope.starts) {
    Builder builder(start);
    if (!guarded.scope.ends.empty()) guarded.slot.clearScope(builder);
    guarded.slot.addRedzones(builder);
  }
  for (Instruction *end : guarded.scope.ends) {
    Builder builder(end);
    guarded.slot.endScope(builder);
  }
}

struct Erasure {
  const Guarded *guarded;
  Instruction *point;
  bool isCertain;  // The scope has started on every path here.
};

std::vector<Erasure> planErasures(Function &function, ArrayRef<Guarded> variables) {
  DominatorTree dominators(function);
  std::vector<Erasure> erasures;
  for (Instruction *point : returnPoints(function)) {
    auto dominates = [&](Instruction *marker) { return dominators.dominates(marker, point); };
    auto reaches = [&](Instruction *marker) { return isPotentiallyReachable(marker, point); };
    for (const Guarded &guarded : variables) {
      const Scope &scope = guarded.scope;
      if (scope.starts.empty() || any_of(scope.starts, dominates))
        erasures.push_back({&guarded, point, true});
      else if (any_of(scope.starts, reaches) || any_of(scope.ends, reaches))
        erasures.push_back({&guarded, point, false});
    }
  }
  return erasures;
}

// The optimizer may leave an end that some path reaches without a start. The tokens written there
// need redzones too, because those are what a return looks for.
void guardStrayEnds(Function &function, ArrayRef<Guarded> variables) {
  DominatorTree dominators(function);
  for (const Guarded &guarded : variables) {
    for (Instruction *end : guarded.scope.ends) {
      auto dominates = [&](Instruction *start) { return dominators.dominates(start, end); };
      if (any_of(guarded.scope.starts, dominates)) continue;
      Builder builder(end);
      guarded.slot.addRedzones(builder);
    }
  }
}

void erase(const Erasure &erasure) {
  const Slot &slot = erasure.guarded->slot;
  Instruction *point = erasure.point;
  if (!erasure.isCertain) {
    Builder builder(point);
    point = SplitBlockAndInsertIfThen(slot.mayHaveRedzones(builder), point, false);
  }
  Builder builder(point);
  if (!erasure.guarded->scope.ends.empty()) slot.clearScope(builder);
  slot.eraseRedzones(builder);
}

void guardStatic(Function &function, ArrayRef<AllocaInst *> variables, const Scopes &scopes,
                 Precision precision) {
  std::vector<Guarded> all;
  for (AllocaInst *variable : variables) {
    Scope scope = scopes.ofVariable.lookup(variable);
    all.push_back({Slot(*variable, precision), scope});
  }
  std::vector<Erasure> erasures = planErasures(function, all);
  guardStrayEnds(function, all);
  Instruction *body = bodyOf(function);
  for (const Guarded &guarded : all) guardScope(guarded, body);
  for (const Erasure &erasure : erasures) erase(erasure);
}

void guardAlloca(AllocaInst &variable, Precision precision) {
  Builder builder(&variable);
  uint64_t element = builder.module().getDataLayout().getTypeAllocSize(variable.getAllocatedType());
  Value *count = builder.CreateZExtOrTrunc(variable.getArraySize(), builder.getInt64Ty());
  Value *bytes = builder.CreateMul(count, builder.getInt64(element));
  Value *padded = builder.CreateAnd(builder.CreateAdd(bytes, builder.getInt64(REZZAN_WORD - 1)),
                                    builder.getInt64(-REZZAN_WORD));
  Align align = std::max(variable.getAlign(), Align(REZZAN_WORD));
  uint64_t start = alignTo(REZZAN_LEFT_REDZONE, align);
  AllocaInst *storage = builder.CreateAlloca(
      builder.getInt8Ty(),
      builder.CreateAdd(padded, builder.getInt64(start + REZZAN_ALLOCA_RIGHT_REDZONE)));
  storage->setAlignment(align);
  Value *object = builder.at(storage, start);
  builder.callRuntime("guard_alloca", {object, precision == Precision::Byte ? bytes : padded});
  variable.replaceAllUsesWith(builder.CreatePointerCast(object, variable.getType()));
  variable.eraseFromParent();
}

Value *stackPointer(Builder &builder) {
  return builder.CreateIntrinsic(Intrinsic::stacksave, {}, {});
}

void guardDynamic(Function &function, ArrayRef<AllocaInst *> variables, Precision precision) {
  Builder entry(bodyOf(function));
  Value *initial = stackPointer(entry);
  SmallVector<std::pair<Instruction *, Value *>> releases;
  for (Instruction *point : returnPoints(function)) releases.emplace_back(point, initial);
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (call && call->getIntrinsicID() == Intrinsic::stackrestore)
      releases.emplace_back(call, call->getArgOperand(0));
  }
  for (auto [point, high] : releases) {
    Builder builder(point);
    builder.callRuntime("erase_stack", {stackPointer(builder), high});
  }
  for (AllocaInst *variable : variables) guardAlloca(*variable, precision);
}

// A personality routine that passes `own`, which may be null, on to __rezzan_personality.
Function *wrapPersonality(Module &module, Constant *own) {
  std::string name =
      "__rezzan_personality." + (own ? own->stripPointerCasts()->getName().str() : "none");
  if (Function *known = module.getFunction(name)) return known;
  LLVMContext &context = module.getContext();
  Type *integer = Type::getInt32Ty(context);
  PointerType *pointer = Type::getInt8PtrTy(context);
  auto *type = FunctionType::get(
      integer, {integer, integer, Type::getInt64Ty(context), pointer, pointer}, false);
  Function *wrapper = Function::Create(type, GlobalValue::LinkOnceODRLinkage, name, module);
  wrapper->setVisibility(GlobalValue::HiddenVisibility);
  wrapper->setComdat(module.getOrInsertComdat(name));
  wrapper->setHasUWTable();
  auto *exit = ReturnInst::Create(context, UndefValue::get(integer),
                                  BasicBlock::Create(context, "", wrapper));
  SmallVector<Value *> arguments(make_pointer_range(wrapper->args()));
  arguments.push_back(own ? ConstantExpr::getPointerCast(own, pointer)
                          : ConstantPointerNull::get(pointer));
  exit->setOperand(0, Builder(exit).callRuntime("personality", arguments, integer));
  return wrapper;
}

// The unwinder calls a frame's personality routine whoever throws, exits or cancels. Ours erases
// the tokens between the frame's stack pointer and frame pointer.
void eraseOnUnwind(Function &function) {
  bool catches = any_of(function, [](BasicBlock &block) { return block.isEHPad(); });
  function.setPersonalityFn(
      wrapPersonality(*function.getParent(), catches ? function.getPersonalityFn() : nullptr));
  function.setHasUWTable();
  function.addFnAttr("frame-pointer", "all");
  function.addFnAttr(Attribute::NoRedZone);
}

}  // namespace

void prepareVariables(Function &function) {
  Instruction *previous = nullptr;
  for (Instruction &instruction : make_early_inc_range(function.getEntryBlock())) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable || !variable->isStaticAlloca()) continue;
    Instruction *place = previous ? previous->getNextNode() : &function.getEntryBlock().front();
    if (place != variable) variable->moveBefore(place);
    previous = variable;
  }
  // A guaranteed tail call may pass the argument's own memory on.
  if (any_of(function, [](BasicBlock &block) { return block.getTerminatingMustTailCall(); }))
    return;
  for (Argument &argument : function.args())
    if (argument.hasByValAttr()) copyArgument(argument);
}

void guardVariables(Function &function, const Scopes &scopes, Precision precision) {
  SmallVector<AllocaInst *> fixed, dynamic;
  SmallPtrSet<AllocaInst *, 8> guarded;
  for (Instruction &instruction : instructions(function)) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable || !needsGuard(*variable, scopes)) continue;
    (variable->isStaticAlloca() ? fixed : dynamic).push_back(variable);
    guarded.insert(variable);
  }
  if (guarded.empty()) return;
  if (!fixed.empty()) guardStatic(function, fixed, scopes, precision);
  if (!dynamic.empty()) guardDynamic(function, dynamic, precision);
  // With its markers, a slot could be shared with another variable while it holds tokens.
  for (auto [marker, variable] : scopes.markers)
    if (!variable || guarded.contains(variable)) marker->eraseFromParent();
  eraseOnUnwind(function);
}

void announceJumps(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee) continue;
    if (callee->getIntrinsicID() == Intrinsic::eh_sjlj_longjmp) {
      // The buffer of __builtin_longjmp holds a frame pointer, a label and a stack pointer.
      Builder builder(call);
      Type *pointer = builder.getInt8PtrTy();
      Value *saved = builder.at(call->getArgOperand(0), 2 * REZZAN_WORD, pointer);
      builder.callRuntime("before_jump", {builder.CreateLoad(pointer, saved)});
    } else if (callee->getName() == "vfork" && call->getType()->isIntegerTy(32) &&
               !call->isMustTailCall()) {
      Builder(call->getNextNode(), *call).callRuntime("after_vfork", {call});
    }
  }
}

}  // namespace rezzan
