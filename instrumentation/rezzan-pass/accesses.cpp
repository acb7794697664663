#include "accesses.h"

#include <llvm/Analysis/ValueTracking.h>

#include "emit.h"

using namespace llvm;

namespace rezzan {

// Where coverage is added before the last optimizations, its accesses may lose their label.
static bool isInCoverageMap(const Value *pointer) {
  const auto *map = dyn_cast<LoadInst>(getUnderlyingObject(pointer));
  return map && map->getPointerOperand()->getName() == "__afl_area_ptr";
}

bool isCheckable(const Value *pointer) {
  return pointer->getType()->getPointerAddressSpace() == 0 && !pointer->isSwiftError() &&
         !isInCoverageMap(pointer);
}

SmallVector<Access, 2> accessesOf(Instruction &instruction) {
  SmallVector<Access, 2> found;
  auto add = [&](unsigned operand, Type *type, Align align, bool isWrite) {
    uint64_t bytes = layoutOf(instruction).getTypeStoreSize(type);
    if (bytes) found.push_back({&instruction, operand, bytes, align, isWrite, type});
  };
  if (auto *load = dyn_cast<LoadInst>(&instruction)) {
    add(0, load->getType(), load->getAlign(), false);
  } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    add(1, store->getValueOperand()->getType(), store->getAlign(), true);
  } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
    add(0, update->getType(), update->getAlign(), true);
  } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    add(0, exchange->getCompareOperand()->getType(), exchange->getAlign(), true);
  } else if (auto *range = dyn_cast<MemIntrinsic>(&instruction)) {
    auto *length = dyn_cast<ConstantInt>(range->getLength());
    if (!length || length->isZero()) return found;
    if (auto *transfer = dyn_cast<MemTransferInst>(range))
      found.push_back(
          {range, 1, length->getZExtValue(), transfer->getSourceAlign().valueOrOne(), false});
    found.push_back({range, 0, length->getZExtValue(), range->getDestAlign().valueOrOne(), true});
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    for (unsigned i = 0; i < call->arg_size(); i++)
      if (call->isByValArgument(i)) add(i, call->getParamByValType(i), Align(1), false);
  }
  return found;
}

}  // namespace rezzan
