#include "stack.h"

#include <llvm/IR/InstIterator.h>

#include "frame.h"
#include "objects.h"

using namespace llvm;

namespace rezzan {
namespace {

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
  return scopes.of(variable).mayBeUsedOutside ||
         !isAlwaysInBounds(variable, bytesOf(variable, layoutOf(variable)));
}

// A frame away from the stack would be given up twice by a function that returns twice.
bool canMoveFrames(const Function &function, const Scopes &scopes, Flags flags) {
  return !(flags & REZZAN_NEVER_MOVES_FRAMES) && scopes.reentries.empty() &&
         none_of(instructions(function), [](const Instruction &instruction) {
           const auto *call = dyn_cast<CallBase>(&instruction);
           return call && call->isInlineAsm() && call->arg_size() > 0;
         });
}

// Only a variable whose address escapes can be used after the return. The others stay put.
void guardStatic(Function &function, ArrayRef<AllocaInst *> variables, const Scopes &scopes,
                 Flags flags) {
  bool canMove = canMoveFrames(function, scopes, flags);
  SmallVector<AllocaInst *> staying, moving;
  for (AllocaInst *variable : variables) {
    bool moves = canMove && bytesOf(*variable, layoutOf(*variable)) <= REZZAN_MAX_MOVED_BYTES / 2 &&
                 usesOf(*variable).escapes;
    (moves ? moving : staying).push_back(variable);
  }
  if (!staying.empty()) guardInFrame(staying, scopes, flags | REZZAN_NEVER_MOVES_FRAMES);
  if (!moving.empty()) guardInFrame(moving, scopes, flags);
}

void guardAlloca(AllocaInst &variable, Flags flags) {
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
  builder.callRuntime("guard_alloca", {object, flags & REZZAN_BYTE_PRECISE ? bytes : padded});
  variable.replaceAllUsesWith(builder.CreatePointerCast(object, variable.getType()));
  variable.eraseFromParent();
}

void guardDynamic(Function &function, ArrayRef<AllocaInst *> variables, Flags flags) {
  Builder entry(bodyOf(function));
  Value *initial = release::stackPointer(entry);
  SmallVector<std::pair<Instruction *, Value *>> releases;
  for (Instruction *point : returnPoints(function)) releases.emplace_back(point, initial);
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (call && call->getIntrinsicID() == Intrinsic::stackrestore)
      releases.emplace_back(call, call->getArgOperand(0));
  }
  for (auto [point, high] : releases) {
    Builder builder(point);
    builder.callRuntime("erase_stack", {release::stackPointer(builder), high});
  }
  for (AllocaInst *variable : variables) guardAlloca(*variable, flags);
}

// A personality routine that passes `own`, which may be null, on to __rezzan_personality.
Function *wrapPersonality(Module &module, Constant *own) {
  std::string name =
      "__rezzan_personality." + (own ? own->stripPointerCasts()->getName().str() : "none");
  if (Function *known = module.getFunction(name)) return known;
  LLVMContext &context = module.getContext();
  Type *integer = Type::getInt32Ty(context);
  PointerType *pointer = release::pointerTo(Type::getInt8Ty(context));
  auto *type = FunctionType::get(
      integer, {integer, integer, Type::getInt64Ty(context), pointer, pointer}, false);
  Function *wrapper = Function::Create(type, GlobalValue::LinkOnceODRLinkage, name, module);
  wrapper->setVisibility(GlobalValue::HiddenVisibility);
  wrapper->setComdat(module.getOrInsertComdat(name));
  release::requireUnwindTable(*wrapper);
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
  release::requireUnwindTable(function);
  function.addFnAttr("frame-pointer", "all");
  function.addFnAttr(Attribute::NoRedZone);
}

}  // namespace

void gatherVariables(Function &function) {
  Instruction *previous = nullptr;
  for (Instruction &instruction : make_early_inc_range(function.getEntryBlock())) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable || !variable->isStaticAlloca()) continue;
    Instruction *place = previous ? previous->getNextNode() : &function.getEntryBlock().front();
    if (place != variable) variable->moveBefore(*place->getParent(), place->getIterator());
    previous = variable;
  }
}

void copyArguments(Function &function) {
  // A guaranteed tail call may pass the argument's own memory on.
  if (any_of(function, [](BasicBlock &block) { return block.getTerminatingMustTailCall(); }))
    return;
  for (Argument &argument : function.args())
    if (argument.hasByValAttr()) copyArgument(argument);
}

void guardVariables(Function &function, const Scopes &scopes, Flags flags) {
  SmallVector<AllocaInst *> fixed, dynamic;
  SmallPtrSet<AllocaInst *, 8> guarded;
  for (Instruction &instruction : instructions(function)) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable || !needsGuard(*variable, scopes)) continue;
    (variable->isStaticAlloca() ? fixed : dynamic).push_back(variable);
    guarded.insert(variable);
  }
  if (guarded.empty()) return;
  if (!dynamic.empty()) guardDynamic(function, dynamic, flags);
  guardStatic(function, fixed, scopes, flags);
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
      Type *pointer = builder.bytePointerType();
      Value *saved = builder.at(call->getArgOperand(0), 2 * REZZAN_WORD, pointer);
      builder.callRuntime("before_jump", {builder.CreateLoad(pointer, saved)});
    } else if (callee->getName() == "vfork" && call->getType()->isIntegerTy(32) &&
               !call->isMustTailCall()) {
      Builder(call->getNextNode(), *call).callRuntime("after_vfork", {call});
    }
  }
}

}  // namespace rezzan
