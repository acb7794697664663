// ReZZan's compiler plugin: marks code before optimization, and instruments it after coverage, so
// that checks add no edges. With afl-clang-lto, coverage and therefore instrumenting happen in lld.

#define REZZAN_WITH_PIPELINE
#include "globals.h"
#include "instrument.h"
#include "marks.h"
#include "overruns.h"
#include "release.h"

using namespace llvm;

namespace rezzan {
namespace {

// Bitcode that comes back to the compiler is not marked twice.
constexpr StringLiteral kSeen = "rezzan.seen";

// Plugins get no command-line options, so the compiler wrapper speaks through the environment.
Flags requestedFlags() {
  const char *number = getenv(REZZAN_FLAGS_VARIABLE);
  return number ? static_cast<Flags>(strtoul(number, nullptr, 10)) : Flags{REZZAN_BYTE_PRECISE};
}

void beforeOptimizer(Module &module) {
  if (module.getNamedMetadata(kSeen)) return;
  markModule(module, requestedFlags());
  for (Function &function : module)
    if (!function.isDeclaration()) pinOverruns(function);
}

struct PinPass : PassInfoMixin<PinPass> {
  static PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    return pinOverruns(function) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

void afterCoverage(Module &module) {
  removeTracesOfAsan(module);
  if (!module.getNamedMetadata(kSeen)) {
    module.getOrInsertNamedMetadata(kSeen);
    Flags flags = requestedFlags();
    if (!(flags & REZZAN_AT_LINK)) instrumentModule(module);
    addUnit(module, flags);
  }
  restrainOptimizer(module);
}

void atLink(Module &module) {
  instrumentModule(module);
  settlePendingUnits(module);
}

const release::LastAtLink<atLink> kAtLink{};

void registerPasses(PassBuilder &builder) {
  // Clang registers its sanitizers after the plugins, so this comes just before ASan's pass.
  builder.registerOptimizerLastEPCallback(release::kAdd<hideFromAsan>);
  builder.registerPipelineStartEPCallback([&builder](ModulePassManager &first, OptimizationLevel) {
    first.addPass(release::Pass<beforeOptimizer>());
    builder.registerPeepholeEPCallback(
        [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(PinPass()); });
    // Registered this late, we come after every other last pass, clang's own coverage included.
    builder.registerOptimizerLastEPCallback(release::kAdd<afterCoverage>);
  });
  kAtLink.joinPipeline(builder);
}

}  // namespace
}  // namespace rezzan

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ReZZan", "1", rezzan::registerPasses};
}
