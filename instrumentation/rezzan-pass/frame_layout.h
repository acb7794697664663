// Where the guarded variables of a function lie. Neighbours share the redzone between them:
//
//   | record | zone 0 | variable 0 | zone 1 | variable 1 | ... | zone N |
//
// The first word points to a struct rezzan_frame, from which a report names the variable.
#pragma once

#include <llvm/IR/Instructions.h>

#include "marks.h"

namespace rezzan {

struct FrameLayout {
  struct Variable {
    llvm::AllocaInst *original;
    uint64_t offset, bytes;
    bool isIndexed;

    uint64_t paddedBytes() const { return llvm::alignTo(bytes, REZZAN_WORD); }
  };

  struct Zone {
    uint64_t offset, bytes;
    unsigned boundary;  // Of its first token.
  };

  llvm::SmallVector<Variable> variables;
  llvm::SmallVector<Zone> zones;
  uint64_t bytes = REZZAN_WORD;
  llvm::Align align{REZZAN_WORD};

  FrameLayout(llvm::ArrayRef<llvm::AllocaInst *> originals, Flags flags);

  // Adds the struct rezzan_frame to the module.
  llvm::Constant *makeRecord() const;
};

}  // namespace rezzan
