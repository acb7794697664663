// Tells the runtime where one input of a fuzzing harness ends and the next begins.
#pragma once

#include <llvm/IR/Module.h>

namespace rezzan {

constexpr llvm::StringLiteral kHarness = "LLVMFuzzerTestOneInput";

// The fuzzer's buffer has no redzones and must get none, so a harness works on a copy.
void wrapHarness(llvm::Function &harness);

// A harness with a loop of its own never exits, so leaks are looked for between its inputs.
void announceInputs(llvm::Module &module);

}  // namespace rezzan
