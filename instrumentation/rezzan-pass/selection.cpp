#include "selection.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "emit.h"

using namespace llvm;

namespace rezzan {
namespace {

bool mayOverlap(const MemCpyInst &copy) {
  const Value *to = getUnderlyingObject(copy.getDest());
  const Value *from = getUnderlyingObject(copy.getSource());
  return to == from || !(isIdentifiedObject(to) || isIdentifiedObject(from));
}

bool isMaskedAccess(const IntrinsicInst &intrinsic) {
  Intrinsic::ID id = intrinsic.getIntrinsicID();
  return id == Intrinsic::masked_load || id == Intrinsic::masked_store ||
         id == Intrinsic::masked_gather || id == Intrinsic::masked_scatter;
}

// Returns whether the runtime takes over the whole operation.
bool selectRange(MemIntrinsic &range, bool hasUnsafeOperand, Selection &selection) {
  auto *transfer = dyn_cast<MemTransferInst>(&range);
  if (!isCheckable(range.getRawDest()) || (transfer && !isCheckable(transfer->getRawSource())))
    return false;
  auto *copy = dyn_cast<MemCpyInst>(&range);
  bool checksOverlap = copy && mayOverlap(*copy);
  auto *length = dyn_cast<ConstantInt>(range.getLength());
  if (!length ||
      (length->getZExtValue() > kMaxInlineBytes && (hasUnsafeOperand || checksOverlap))) {
    selection.ranges.push_back(&range);
    return true;
  }
  if (checksOverlap && !length->isZero()) selection.shortCopies.push_back(copy);
  return false;
}

}  // namespace

Selection selectAccesses(Function &function, const Scopes &scopes, Objects &objects) {
  Selection selection;
  for (Instruction &instruction : instructions(function)) {
    if (isToolCode(instruction)) continue;
    SmallVector<Access, 2> unsafe = accessesOf(instruction);
    erase_if(unsafe, [&](const Access &access) {
      return !isCheckable(access.pointer()) ||
             (objects.isSafe(access) && !scopes.mayBeOutOfScope.contains(&instruction));
    });
    auto *range = dyn_cast<MemIntrinsic>(&instruction);
    if (range && selectRange(*range, !unsafe.empty(), selection)) continue;
    auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (intrinsic && isMaskedAccess(*intrinsic)) selection.masked.push_back(intrinsic);
    append_range(selection.accesses, unsafe);
  }
  return selection;
}

}  // namespace rezzan
