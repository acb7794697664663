// Which functions and globals are to be instrumented, and how precisely.
//
// Marks are set before optimization, from what the front end says under -fsanitize=kernel-address,
// and are attributes, so they survive until link time. Instrumenting takes them away.
#pragma once

#include <llvm/IR/Module.h>

#include <optional>

namespace rezzan {

// Precision belongs to objects, not to checks: a word-precise object owns all of its last word.
enum class Precision { Word, Byte };

// Turns ASan's attributes into ours, so that neither its pass nor the optimizer reacts to them.
void markModule(llvm::Module &module, Precision precision);

// Removes the constructor that ASan's pass adds even when it has nothing to do.
void removeAsanConstructor(llvm::Module &module);

std::optional<Precision> takeMark(llvm::Function &function);

struct GlobalMark {
  Precision precision;
  std::string name;
  std::string location;
};

std::optional<GlobalMark> takeMark(llvm::GlobalVariable &global);

}  // namespace rezzan
