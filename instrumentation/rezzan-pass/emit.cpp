#include "emit.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {

// Clang sets this flag under -flto. The name is that of the linker's merged module.
static bool isOptimizedAgain(const Module &module) {
  return module.getModuleFlag("EnableSplitLTOUnit") && module.getName() != "ld-temp.o";
}

Builder::Builder(Instruction *before) : Builder(before, *before) {}

Builder::Builder(Instruction *before, const Instruction &source) : IRBuilder<>(before) {
  DebugLoc location = source.getDebugLoc();
  DISubprogram *scope = before->getFunction()->getSubprogram();
  if (!location && scope) location = DILocation::get(Context, 0, 0, scope);
  SetCurrentDebugLocation(location);
}

Value *Builder::at(Value *pointer, int64_t offset, Type *type) {
  Value *bytes = CreatePointerCast(pointer, bytePointerType());
  if (offset) bytes = CreateGEP(getInt8Ty(), bytes, getInt64(offset));
  return type ? CreatePointerCast(bytes, release::pointerTo(type)) : bytes;
}

Value *Builder::topByteOf(Value *pointer) {
  Value *top = CreateOr(CreatePtrToInt(pointer, getInt64Ty()), REZZAN_WORD - 1);
  return CreateIntToPtr(top, bytePointerType());
}

Value *Builder::isMark(Value *pointer) {
  // An optimizer would take a redzone for zeros or for undefined. But only a plain load is folded
  // into the comparison.
  bool isVolatile = isOptimizedAgain(module());
  return CreateICmpEQ(CreateLoad(getInt8Ty(), pointer, isVolatile), getInt8(REZZAN_MARK));
}

CallInst *Builder::callRuntime(const Twine &name, ArrayRef<Value *> arguments, Type *result) {
  SmallVector<Type *> parameters;
  for (Value *argument : arguments) parameters.push_back(argument->getType());
  auto *type = FunctionType::get(result ? result : getVoidTy(), parameters, false);
  FunctionCallee callee = module().getOrInsertFunction(("__rezzan_" + name).str(), type);
  auto *function = dyn_cast<Function>(callee.getCallee());
  if (function && function->isDeclaration()) {
    function->setLinkage(GlobalValue::ExternalWeakLinkage);
    if (hasPrefix(function->getName(), REZZAN_LINK_PREFIX))
      function->setVisibility(GlobalValue::HiddenVisibility);
    else
      function->addFnAttr(Attribute::NonLazyBind);
    function->setDoesNotThrow();
  }
  return CreateCall(callee, arguments);
}

Constant *privateRecord(Module &module, Constant *contents) {
  auto *global = new GlobalVariable(module, contents->getType(), true, GlobalValue::PrivateLinkage,
                                    contents, "rezzan.text");
  // Away from the constants, whose pages get tokens and are then copied by every fork.
  global->setSection(REZZAN_NAMES_SECTION);
  global->setAlignment(module.getDataLayout().getABITypeAlign(contents->getType()));
  return ConstantExpr::getPointerCast(global,
                                      release::pointerTo(Type::getInt8Ty(module.getContext())));
}

Constant *privateString(Module &module, StringRef text) {
  return privateRecord(module, ConstantDataArray::getString(module.getContext(), text));
}

MDNode *rarely(LLVMContext &context) { return MDBuilder(context).createBranchWeights(1, 100000); }

Instruction *rarelyIf(Value *condition, Instruction *before) {
  return SplitBlockAndInsertIfThen(condition, before, false, rarely(before->getContext()));
}

Instruction *bodyOf(Function &function) {
  Instruction *body = &function.getEntryBlock().front();
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && variable->isStaticAlloca()) body = variable->getNextNode();
  }
  return body;
}

SmallVector<Instruction *> returnPoints(Function &function) {
  SmallVector<Instruction *> points;
  for (BasicBlock &block : function) {
    if (!isa<ReturnInst>(block.getTerminator())) continue;
    Instruction *tailCall = block.getTerminatingMustTailCall();
    points.push_back(tailCall ? tailCall : block.getTerminator());
  }
  return points;
}

}  // namespace rezzan
