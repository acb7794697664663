#include "instrument.h"

#include <llvm/IR/InstIterator.h>

#include "checks.h"
#include "emit.h"
#include "globals.h"
#include "harness.h"
#include "loops.h"
#include "overruns.h"
#include "stack.h"
#include "unchecked.h"

using namespace llvm;

namespace rezzan {
namespace {

bool isRealCall(const Instruction &instruction) {
  return isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
}

void instrumentFunction(Function &function, Flags flags, Objects &objects) {
  objects.forgetVariables();
  gatherVariables(function);
  if (flags & REZZAN_UNCHECKED) return seeThroughPoison(function, objects);
  copyArguments(function);
  hoistChecks(function, objects);
  Scopes scopes = findScopes(function, !(flags & (REZZAN_NO_SCOPES | REZZAN_NO_STACK)));
  Selection selection = selectAccesses(function, scopes, objects);
  std::vector<Check> checks = planChecks(function, selection.accesses, scopes);
  if (!(flags & REZZAN_NO_STACK)) guardVariables(function, scopes, flags);
  bool isLeaf = selection.ranges.empty() && none_of(instructions(function), isRealCall);
  insertChecks(checks, selection);
  keepLibraryCalls(function);
  // The allocator follows frame pointers to record who called it.
  if (!isLeaf && function.getFnAttribute("frame-pointer").getValueAsString() != "all")
    function.addFnAttr("frame-pointer", "non-leaf");
}

// What was inferred no longer holds: checks read memory and call the runtime.
void forgetEffects(Function &function) {
  for (Attribute::AttrKind effect : release::kMemoryEffects) function.removeFnAttr(effect);
  for (Argument &argument : function.args()) argument.removeAttr(Attribute::WriteOnly);
}

}  // namespace

void instrumentModule(Module &module) {
  removePins(module);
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
  if (Function *harness = module.getFunction(kHarness); is_contained(instrumented, harness))
    wrapHarness(*harness);
  guardGlobals(module);
}

}  // namespace rezzan
