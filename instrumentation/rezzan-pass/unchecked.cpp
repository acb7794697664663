#include "unchecked.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "checks.h"
#include "emit.h"
#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {
namespace {

// Looks only at words that the access itself touches, so it faults only where that would.
Value *mayBePoisoned(Builder &builder, const Access &access) {
  Value *found = builder.isMark(builder.topByteOf(builder.at(access.pointer(), 0)));
  for (uint64_t byte = 0; byte + 1 < access.bytes;) {
    byte = std::min(byte + REZZAN_WORD, access.bytes - 1);
    Value *top = builder.topByteOf(builder.at(access.pointer(), static_cast<int64_t>(byte)));
    found = builder.CreateOr(found, builder.isMark(top));
  }
  return found;
}

void copyPlainly(Builder &builder, Value *to, Value *from, Value *bytes) {
  builder.callRuntime("unchecked_copy", {builder.at(to, 0), builder.at(from, 0),
                                         builder.CreateZExtOrTrunc(bytes, builder.getInt64Ty())});
}

void redirectLoad(const Access &access, AllocaInst &buffer) {
  Instruction *load = access.instruction, *next = load->getNextNode();
  BasicBlock *direct = load->getParent();
  Builder test(next, *load);
  Builder cold(rarelyIf(mayBePoisoned(test, access), next), *load);
  copyPlainly(cold, &buffer, access.pointer(), cold.getInt64(access.bytes));
  Value *real = cold.CreateAlignedLoad(access.type, cold.at(&buffer, 0, access.type), Align(1));
  PHINode *either = Builder(next).CreatePHI(access.type, 2);
  load->replaceAllUsesWith(either);
  either->addIncoming(load, direct);
  either->addIncoming(real, cold.GetInsertBlock());
}

void redirectStore(const Access &access, AllocaInst &buffer) {
  Instruction *store = access.instruction, *poisoned = nullptr, *plain = nullptr;
  Builder test(store);
  touch(test, access.pointer());
  SplitBlockAndInsertIfThenElse(mayBePoisoned(test, access), store, &poisoned, &plain,
                                rarely(store->getContext()));
  store->moveBefore(*plain->getParent(), plain->getIterator());
  Builder cold(poisoned, *store);
  cold.CreateAlignedStore(store->getOperand(0), cold.at(&buffer, 0, access.type), Align(1));
  copyPlainly(cold, access.pointer(), &buffer, cold.getInt64(access.bytes));
}

// For what no copy can stand in for. The words are no longer poisoned afterwards.
void reveal(const Access &access) {
  Builder test(access.instruction);
  touch(test, access.pointer());
  Builder cold(rarelyIf(mayBePoisoned(test, access), access.instruction), *access.instruction);
  cold.callRuntime("reveal", {cold.at(access.pointer(), 0), cold.getInt64(access.bytes)});
}

void redirectRange(MemIntrinsic &range) {
  Builder builder(&range);
  if (auto *transfer = dyn_cast<MemTransferInst>(&range)) {
    copyPlainly(builder, range.getRawDest(), transfer->getRawSource(), range.getLength());
    range.eraseFromParent();
    return;
  }
  builder.callRuntime("reveal",
                      {builder.at(range.getRawDest(), 0),
                       builder.CreateZExtOrTrunc(range.getLength(), builder.getInt64Ty())});
}

}  // namespace

void seeThroughPoison(Function &function, Objects &objects) {
  Selection selection = selectAccesses(function, Scopes(), objects);
  SmallSetVector<MemIntrinsic *, 8> ranges(selection.ranges.begin(), selection.ranges.end());
  AllocaInst *buffer = nullptr;
  for (const Access &access : selection.accesses) {
    if (auto *range = dyn_cast<MemIntrinsic>(access.instruction)) ranges.insert(range);
    if (!access.type || access.bytes > kMaxInlineBytes) continue;
    if (!buffer) {
      Builder entry(&function.getEntryBlock().front());
      buffer = entry.CreateAlloca(ArrayType::get(entry.getInt8Ty(), kMaxInlineBytes));
    }
    if (access.instruction->isAtomic() || isa<CallBase>(access.instruction))
      reveal(access);
    else if (access.isWrite)
      redirectStore(access, *buffer);
    else
      redirectLoad(access, *buffer);
  }
  for (MemIntrinsic *range : ranges) redirectRange(*range);
}

}  // namespace rezzan
