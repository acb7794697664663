// Rewrites the selected accesses so that they are checked.
#pragma once

#include "emit.h"
#include "plan.h"
#include "selection.h"

namespace rezzan {

// `checks` stand for the selection's plain accesses.
void insertChecks(llvm::ArrayRef<Check> checks, const Selection &selection);

// See REZZAN_TOUCH_PREFIX.
void touch(Builder &builder, llvm::Value *pointer);

// Stops the code generator from expanding calls such as memcmp, which would bypass interceptors.
void keepLibraryCalls(llvm::Function &function);

}  // namespace rezzan
