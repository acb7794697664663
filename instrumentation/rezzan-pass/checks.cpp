// A check compares the top byte of an accessed word with the mark, and calls the runtime on a
// match.

#include "checks.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "emit.h"
#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {
namespace {

constexpr int64_t kTopByte = REZZAN_WORD - 1;

// Where a check's first access starts: `offset` bytes after `base`.
struct Origin {
  Value *base;
  int64_t offset = 0;
};

// Constant offsets are added where they are used, which costs no register.
Origin originOf(Value *pointer, const DataLayout &layout) {
  Origin origin{pointer};
  origin.base = GetPointerBaseWithConstantOffset(pointer, origin.offset, layout);
  return origin;
}

Value *topByteOf(Builder &builder, const Check &check, const Origin &origin, int64_t byte) {
  if (check.place) {
    int64_t place = *check.place;
    return builder.at(origin.base, origin.offset + ((place + byte) | kTopByte) - place);
  }
  // Whole words are added last, where they cost nothing and let accesses share the rest.
  int64_t offset = origin.offset + byte;
  Value *top = builder.topByteOf(builder.at(origin.base, offset & kTopByte));
  return builder.at(top, offset & ~kTopByte);
}

void callSuspect(Builder &builder, const Access &access, Value *pointer) {
  SmallVector<Value *, 2> arguments{pointer};
  std::string name = access.isWrite ? "link_store" : "link_load";
  if (isPowerOf2_64(access.bytes) && access.bytes <= 16) {
    name += std::to_string(access.bytes);
  } else {
    name += "_n";
    arguments.push_back(builder.getInt64(access.bytes));
  }
  // With these conventions the call costs the code around it no registers. `nest` selects r10.
  CallInst *call = builder.callRuntime(name, arguments);
  call->setCallingConv(CallingConv::PreserveAll);
  call->addParamAttr(0, Attribute::Nest);
  if (Function *callee = call->getCalledFunction()) {
    callee->setCallingConv(CallingConv::PreserveAll);
    callee->addParamAttr(0, Attribute::Nest);
  }
}

// Each access gets its own verdict, at its own line.
void callSuspects(const Check &check, const Origin &origin, Instruction *before) {
  for (const Check::Member &member : check.members) {
    Builder builder(before, *member.access.instruction);
    callSuspect(builder, member.access, builder.at(origin.base, origin.offset + member.offset));
  }
}

void insertProbes(const Check &check, const Origin &origin, Instruction *before) {
  const Instruction &source = *check.members.front().access.instruction;
  LLVMContext &context = before->getContext();
  BasicBlock *block = before->getParent();
  BasicBlock *rest = block->splitBasicBlock(before);
  BasicBlock *suspect = BasicBlock::Create(context, "", block->getParent());
  callSuspects(check, origin, IRBuilder<>(suspect).CreateBr(rest));
  for (int64_t byte : check.probes) {
    Builder builder(block->getTerminator(), source);
    Value *isMark = builder.isMark(topByteOf(builder, check, origin, byte));
    BasicBlock *next =
        byte == check.probes.back() ? rest : block->splitBasicBlock(block->getTerminator());
    auto *branch = BranchInst::Create(suspect, next, isMark);
    branch->setMetadata(LLVMContext::MD_prof, rarely(context));
    ReplaceInstWithInst(block->getTerminator(), branch);
    block = next;
  }
}

// A bad pointer must fault at its own address, not at a probe's. So a load is checked afterwards.
void insertCheck(const Check &check) {
  const Access &first = check.members.front().access;
  Instruction *instruction = first.instruction;
  Origin origin = originOf(first.pointer(), layoutOf(*instruction));
  if (check.probes.empty()) return callSuspects(check, origin, instruction);
  Builder builder(instruction);
  if (check.needsTouch) touch(builder, first.pointer());
  insertProbes(check, origin,
               isa<LoadInst>(instruction) ? instruction->getNextNode() : instruction);
}

void callRange(Builder &builder, MemIntrinsic &range) {
  Value *to = builder.at(range.getRawDest(), 0);
  Value *bytes = builder.CreateZExtOrTrunc(range.getLength(), builder.getInt64Ty());
  if (auto *fill = dyn_cast<MemSetInst>(&range)) {
    Value *value = builder.CreateZExt(fill->getValue(), builder.getInt32Ty());
    builder.callRuntime("memset", {to, value, bytes}, to->getType());
  } else {
    Value *from = builder.at(cast<MemTransferInst>(range).getRawSource(), 0);
    builder.callRuntime(isa<MemMoveInst>(range) ? "memmove" : "memcpy", {to, from, bytes},
                        to->getType());
  }
}

// Overlapping operands go to the runtime too, which reports them unless they are equal.
void checkOverlap(MemCpyInst &copy) {
  Builder builder(&copy);
  uint64_t reach = cast<ConstantInt>(copy.getLength())->getZExtValue() - 1;
  Value *to = builder.CreatePtrToInt(copy.getRawDest(), builder.getInt64Ty());
  Value *from = builder.CreatePtrToInt(copy.getRawSource(), builder.getInt64Ty());
  Value *distance = builder.CreateAdd(builder.CreateSub(to, from), builder.getInt64(reach));
  Value *overlaps = builder.CreateICmpULE(distance, builder.getInt64(2 * reach));
  Builder cold(rarelyIf(overlaps, &copy), copy);
  callRange(cold, copy);
}

void checkLanes(IntrinsicInst &masked) {
  bool isWrite = masked.getType()->isVoidTy();
  unsigned first = isWrite ? 1 : 0;
  auto *vector =
      cast<FixedVectorType>(isWrite ? masked.getOperand(0)->getType() : masked.getType());
  Value *pointer = masked.getOperand(first);
  if (pointer->getType()->getPointerAddressSpace() != 0) return;
  uint64_t bytes = masked.getModule()->getDataLayout().getTypeStoreSize(vector->getElementType());
  for (unsigned lane = 0; lane < vector->getNumElements(); lane++) {
    Value *isActive = Builder(&masked).CreateExtractElement(release::maskOf(masked, first), lane);
    Instruction *before = SplitBlockAndInsertIfThen(isActive, &masked, false);
    Builder builder(before, masked);
    Value *address = pointer->getType()->isVectorTy() ? builder.CreateExtractElement(pointer, lane)
                                                      : builder.at(pointer, lane * bytes);
    insertProbes(checkOfLane({&masked, first, bytes, Align(1), isWrite}), {address}, before);
  }
}

}  // namespace

void touch(Builder &builder, Value *pointer) {
  std::string text = ".byte " + std::to_string(REZZAN_TOUCH_PREFIX) + "; testb $$0, $0";
  auto *type = FunctionType::get(builder.getVoidTy(), {builder.bytePointerType()}, false);
  CallInst *call =
      builder.CreateCall(InlineAsm::get(type, text, "*m,~{flags}", true), builder.at(pointer, 0));
  call->addParamAttr(
      0, Attribute::get(builder.getContext(), Attribute::ElementType, builder.getInt8Ty()));
}

void insertChecks(ArrayRef<Check> checks, const Selection &selection) {
  for (const Check &check : checks) insertCheck(check);
  for (MemCpyInst *copy : selection.shortCopies) checkOverlap(*copy);
  for (IntrinsicInst *masked : selection.masked) checkLanes(*masked);
  for (MemIntrinsic *range : selection.ranges) {
    Builder builder(range);
    callRange(builder, *range);
    range->eraseFromParent();
  }
}

void keepLibraryCalls(Function &function) {
  static const TargetLibraryInfoImpl known(Triple(function.getParent()->getTargetTriple()));
  const TargetLibraryInfo library(known, &function);
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      maybeMarkSanitizerLibraryCallNoBuiltin(call, &library);
}

}  // namespace rezzan
