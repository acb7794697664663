// ReZZan's compiler plugin: marks code before optimization, and instruments it after coverage, so
// that checks add no edges. With afl-clang-lto, coverage and therefore instrumenting happen in lld.
//
// Plugins get no command-line options, so the compiler wrapper speaks through the environment:
//   REZZAN_PASS_LITE     objects are word-precise
//   REZZAN_PASS_AT_LINK  only mark; the linker loads this plugin again

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Transforms/IPO/PassManagerBuilder.h>

#include "checks.h"
#include "emit.h"
#include "globals.h"
#include "stack.h"

using namespace llvm;

namespace rezzan {
namespace {

// Bitcode that comes back to the compiler is not marked twice.
constexpr StringLiteral kSeen = "rezzan.seen";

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
  for (Instruction *point : returnPoints(harness)) Builder(point).callRuntime("free_input", {copy});
}

void instrumentFunction(Function &function, Precision precision) {
  if (function.getName() == "LLVMFuzzerTestOneInput") copyHarnessInput(function);
  prepareVariables(function);
  Scopes scopes = findScopes(function);
  Selection selection = selectAccesses(function, scopes.outOfScope);
  guardVariables(function, scopes, precision);
  insertChecks(selection);
  keepLibraryCalls(function);
  // The allocator follows frame pointers to record who called it.
  if (function.getFnAttribute("frame-pointer").getValueAsString() != "all")
    function.addFnAttr("frame-pointer", "non-leaf");
  // What was inferred about the function's effects no longer holds.
  for (auto effect :
       {Attribute::ReadNone, Attribute::ReadOnly, Attribute::WriteOnly, Attribute::ArgMemOnly})
    function.removeFnAttr(effect);
}

void instrumentModule(Module &module) {
  for (Function &function : module) {
    if (auto precision = takeMark(function)) instrumentFunction(function, *precision);
    announceJumps(function);
  }
  guardGlobals(module);
}

struct Settings {
  Precision precision = getenv("REZZAN_PASS_LITE") ? Precision::Word : Precision::Byte;
  bool isAtLink = getenv("REZZAN_PASS_AT_LINK") != nullptr;
};

struct MarkPass : PassInfoMixin<MarkPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    if (!module.getNamedMetadata(kSeen)) markModule(module, Settings().precision);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

struct CompileTimePass : PassInfoMixin<CompileTimePass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    Settings settings;
    removeAsanConstructor(module);
    if (!module.getNamedMetadata(kSeen)) {
      module.getOrInsertNamedMetadata(kSeen);
      if (!settings.isAtLink) instrumentModule(module);
      addUnit(module, settings.precision, settings.isAtLink);
    }
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

struct LinkTimePass : ModulePass {
  static inline char id;
  LinkTimePass() : ModulePass(id) {}
  StringRef getPassName() const override { return "ReZZan"; }
  bool runOnModule(Module &module) override {
    instrumentModule(module);
    settlePendingUnits(module);
    return true;
  }
};

const RegisterStandardPasses kLinkTime(PassManagerBuilder::EP_FullLinkTimeOptimizationLast,
                                       [](const PassManagerBuilder &,
                                          legacy::PassManagerBase &passes) {
                                         passes.add(new LinkTimePass);
                                       });

void registerPasses(PassBuilder &builder) {
  builder.registerPipelineStartEPCallback([&builder](ModulePassManager &first, OptimizationLevel) {
    first.addPass(MarkPass());
    // Registered this late, we come after every other last pass, clang's own coverage included.
    builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &last, OptimizationLevel) { last.addPass(CompileTimePass()); });
  });
}

}  // namespace
}  // namespace rezzan

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ReZZan", "1", rezzan::registerPasses};
}
