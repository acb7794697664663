#include "instrument.h"

#include "checks.h"
#include "emit.h"
#include "globals.h"
#include "stack.h"
#include "unchecked.h"

using namespace llvm;

namespace rezzan {
namespace {

// The fuzzer's buffer has no redzones and must get none, so a harness works on a copy.
void copyHarnessInput(Function &harness) {
  if (harness.arg_size() != 2) return;
  Argument *data = harness.getArg(0), *size = harness.getArg(1);
  if (!data->getType()->isPointerTy() || !size->getType()->isIntegerTy() || data->use_empty())
    return;
  Builder builder(&*harness.getEntryBlock().getFirstInsertionPt());
  Value *bytes = builder.CreateZExtOrTrunc(size, builder.getInt64Ty());
  CallInst *copy =
      builder.callRuntime("copy_input", {UndefValue::get(data->getType()), bytes}, data->getType());
  data->replaceAllUsesWith(copy);
  copy->setArgOperand(0, data);
  for (Instruction *point : returnPoints(harness)) {
    Builder exit(point);
    Value *frameEnd =
        exit.CreateIntrinsic(Intrinsic::addressofreturnaddress, {copy->getType()}, {});
    exit.callRuntime("free_input", {copy, frameEnd});
  }
}

// A harness with a loop of its own never exits, so leaks are looked for between its inputs.
void announceInputs(Module &module) {
  for (auto [name, entry] : {std::pair("__afl_persistent_loop", "between_inputs"),
                             std::pair("__afl_manual_init", "before_fork_server")}) {
    Function *boundary = module.getFunction(name);
    if (!boundary) continue;
    for (User *user : boundary->users())
      if (auto *call = dyn_cast<CallBase>(user)) Builder(call).callRuntime(entry, {});
  }
}

void instrumentFunction(Function &function, Flags flags, Objects &objects) {
  if (function.getName() == "LLVMFuzzerTestOneInput") copyHarnessInput(function);
  gatherVariables(function);
  if (flags & REZZAN_UNCHECKED) return seeThroughPoison(function, objects);
  copyArguments(function);
  Scopes scopes = findScopes(function, !(flags & (REZZAN_NO_SCOPES | REZZAN_NO_STACK)));
  Selection selection = selectAccesses(function, scopes, objects);
  std::vector<Check> checks = planChecks(function, selection.accesses, scopes);
  if (!(flags & REZZAN_NO_STACK)) guardVariables(function, scopes, flags);
  insertChecks(checks, selection);
  keepLibraryCalls(function);
  // The allocator follows frame pointers to record who called it.
  if (function.getFnAttribute("frame-pointer").getValueAsString() != "all")
    function.addFnAttr("frame-pointer", "non-leaf");
}

// What was inferred no longer holds: checks read memory and call the runtime.
void forgetEffects(Function &function) {
  for (Attribute::AttrKind effect : release::kMemoryEffects) function.removeFnAttr(effect);
  for (Argument &argument : function.args()) argument.removeAttr(Attribute::WriteOnly);
}

}  // namespace

void instrumentModule(Module &module) {
  announceInputs(module);
  Objects objects(module);
  std::vector<Function *> instrumented;
  for (Function &function : module) {
    if (std::optional<Flags> flags = takeMark(function)) {
      instrumentFunction(function, *flags, objects);
      instrumented.push_back(&function);
    }
    announceJumps(function);
  }
  // Last, because a caller needs fewer checks around a callee that is known to free nothing.
  for (Function *function : instrumented) forgetEffects(*function);
  guardGlobals(module);
}

}  // namespace rezzan
