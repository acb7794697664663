#include "harness.h"

#include "emit.h"

using namespace llvm;

namespace rezzan {
namespace {

void announceCalls(Module &module, StringRef callee, StringRef announcement) {
  Function *function = module.getFunction(callee);
  if (!function) return;
  for (User *user : function->users())
    if (auto *call = dyn_cast<CallBase>(user)) Builder(call).callRuntime(announcement, {});
}

}  // namespace

// In a function of its own, because pointers that were left in the harness's frame would hide
// leaks.
void wrapHarness(Function &harness) {
  if (harness.arg_size() != 2 || !harness.getArg(0)->getType()->isPointerTy() ||
      !harness.getArg(1)->getType()->isIntegerTy())
    return;
  Function *wrapper =
      Function::Create(harness.getFunctionType(), harness.getLinkage(), "", harness.getParent());
  wrapper->setVisibility(harness.getVisibility());
  wrapper->setDSOLocal(harness.isDSOLocal());
  wrapper->addFnAttr("frame-pointer", "all");
  release::requireUnwindTable(*wrapper);
  wrapper->takeName(&harness);
  harness.replaceUsesWithIf(wrapper, [](Use &use) { return !isa<BlockAddress>(use.getUser()); });
  harness.setName(kHarness + ".body");
  harness.setLinkage(GlobalValue::InternalLinkage);
  // The symbol of the harness's comdat is the wrapper now.
  wrapper->setComdat(harness.getComdat());

  LLVMContext &context = harness.getContext();
  Type *result = harness.getReturnType();
  auto *exit = ReturnInst::Create(context, result->isVoidTy() ? nullptr : UndefValue::get(result),
                                  BasicBlock::Create(context, "", wrapper));
  Builder builder(exit);
  Argument *data = wrapper->getArg(0), *size = wrapper->getArg(1);
  Value *bytes = builder.CreateZExtOrTrunc(size, builder.getInt64Ty());
  Value *copy = builder.callRuntime("copy_input", {data, bytes}, data->getType());
  CallInst *call = builder.CreateCall(&harness, {copy, size});
  call->setIsNoInline();
  Value *frameEnd =
      builder.CreateIntrinsic(Intrinsic::addressofreturnaddress, {builder.bytePointerType()}, {});
  builder.callRuntime("free_input", {copy, frameEnd});
  if (!result->isVoidTy()) exit->setOperand(0, call);
}

void announceInputs(Module &module) {
  announceCalls(module, "__afl_persistent_loop", "between_inputs");
  announceCalls(module, "__afl_manual_init", "before_fork_server");
}

}  // namespace rezzan
