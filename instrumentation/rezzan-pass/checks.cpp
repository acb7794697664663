// A check compares the top byte of an accessed word with the mark, and calls the runtime on a
// match.

#include "checks.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "emit.h"
#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {
namespace {

constexpr int64_t kTopByte = REZZAN_WORD - 1;

MDNode *rarely(LLVMContext &context) { return MDBuilder(context).createBranchWeights(1, 100000); }

bool holdsPointer(const Type *type) {
  return type->isPointerTy() || any_of(type->subtypes(), holdsPointer);
}

// Parsers cast byte pointers to wider types whatever their alignment, and x86 lets them.
bool isCastFromBytes(const Value *pointer) {
  const auto *cast = dyn_cast<BitCastOperator>(pointer);
  return cast && cast->getSrcTy() == Type::getInt8PtrTy(pointer->getContext());
}

// Where an access starts: `offset` bytes after `base`.
struct Origin {
  Value *base;
  int64_t offset = 0;
  bool isWordAligned = false;  // The base is.
};

// Pointers, and records that hold some, are not read from file formats, so we trust their
// alignment.
Origin originOf(const Access &access) {
  const DataLayout &layout = access.instruction->getModule()->getDataLayout();
  Origin origin{access.pointer()};
  if (access.type && holdsPointer(access.type) && access.align >= REZZAN_WORD)
    return {origin.base, 0, true};
  while (getKnownAlignment(origin.base, layout) < REZZAN_WORD) {
    if (auto *cast = dyn_cast<BitCastOperator>(origin.base)) {
      origin.base = cast->getOperand(0);
      continue;
    }
    auto *step = dyn_cast<GEPOperator>(origin.base);
    APInt offset(64, 0);
    if (!step || !step->accumulateConstantOffset(layout, offset)) return origin;
    origin = {step->getPointerOperand(), origin.offset + offset.getSExtValue()};
    Type *record = step->getSourceElementType();
    if (holdsPointer(record) && layout.getABITypeAlign(record) >= REZZAN_WORD &&
        access.align >= commonAlignment(Align(REZZAN_WORD), origin.offset))
      break;
  }
  origin.isWordAligned = true;
  return origin;
}

// The bytes of the access whose words are looked at. No redzone fits between two of them.
SmallVector<int64_t> probedBytes(const Access &access, const Origin &origin) {
  int64_t last = access.bytes - 1;
  bool isInOneWord = access.bytes <= REZZAN_WORD && access.align >= access.bytes &&
                     !isCastFromBytes(access.pointer());
  if (last == 0 || (isInOneWord && !origin.isWordAligned)) return {0};
  SmallVector<int64_t> probes;
  for (int64_t byte = 0; byte < last; byte += REZZAN_MIN_REDZONE) probes.push_back(byte);
  auto wordOf = [&](int64_t byte) { return (origin.offset + byte) | kTopByte; };
  if (!origin.isWordAligned || wordOf(probes.back()) != wordOf(last)) probes.push_back(last);
  return probes;
}

Value *topByteOf(Builder &builder, const Origin &origin, int64_t byte) {
  int64_t offset = origin.offset + byte;
  if (origin.isWordAligned) return builder.at(origin.base, offset | kTopByte);
  // Whole words are added last, where they cost nothing and let accesses share the rest.
  Value *address =
      builder.CreatePtrToInt(builder.at(origin.base, offset & kTopByte), builder.getInt64Ty());
  Value *top = builder.CreateIntToPtr(builder.CreateOr(address, kTopByte), builder.getInt8PtrTy());
  return builder.at(top, offset & ~kTopByte);
}

// See REZZAN_TOUCH_PREFIX.
void touch(Builder &builder, Value *pointer) {
  std::string text = ".byte " + std::to_string(REZZAN_TOUCH_PREFIX) + "; testb $$0, $0";
  auto *type = FunctionType::get(builder.getVoidTy(), {builder.getInt8PtrTy()}, false);
  CallInst *call =
      builder.CreateCall(InlineAsm::get(type, text, "*m,~{flags}", true), builder.at(pointer, 0));
  call->addParamAttr(
      0, Attribute::get(builder.getContext(), Attribute::ElementType, builder.getInt8Ty()));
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

void insertProbes(const Access &access, const Origin &origin, Instruction *before) {
  LLVMContext &context = before->getContext();
  BasicBlock *block = before->getParent();
  BasicBlock *rest = block->splitBasicBlock(before);
  BasicBlock *suspect = BasicBlock::Create(context, "", block->getParent());
  Builder cold(BranchInst::Create(rest, suspect), *access.instruction);
  callSuspect(cold, access, cold.at(origin.base, origin.offset));
  SmallVector<int64_t> probes = probedBytes(access, origin);
  for (int64_t byte : probes) {
    Builder builder(block->getTerminator(), *access.instruction);
    Value *isMark = builder.isMark(topByteOf(builder, origin, byte));
    BasicBlock *next =
        byte == probes.back() ? rest : block->splitBasicBlock(block->getTerminator());
    auto *branch = BranchInst::Create(suspect, next, isMark);
    branch->setMetadata(LLVMContext::MD_prof, rarely(context));
    ReplaceInstWithInst(block->getTerminator(), branch);
    block = next;
  }
}

// A bad pointer must fault at its own address, not at a probe's. So a load is checked afterwards.
void checkAccess(const Access &access) {
  Instruction *instruction = access.instruction;
  Builder builder(instruction);
  if (access.bytes > kMaxInlineBytes) {
    callSuspect(builder, access, builder.at(access.pointer(), 0));
    return;
  }
  if (access.isWrite) touch(builder, access.pointer());
  insertProbes(access, originOf(access),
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
  Builder cold(SplitBlockAndInsertIfThen(overlaps, &copy, false, rarely(copy.getContext())), copy);
  callRange(cold, copy);
}

void checkLanes(IntrinsicInst &masked) {
  bool isWrite = masked.getType()->isVoidTy();
  unsigned first = isWrite ? 1 : 0;  // The operands from here on are pointer, alignment and mask.
  auto *vector =
      cast<FixedVectorType>(isWrite ? masked.getOperand(0)->getType() : masked.getType());
  Value *pointer = masked.getOperand(first);
  if (pointer->getType()->getPointerAddressSpace() != 0) return;
  uint64_t bytes = masked.getModule()->getDataLayout().getTypeStoreSize(vector->getElementType());
  for (unsigned lane = 0; lane < vector->getNumElements(); lane++) {
    Value *isActive = Builder(&masked).CreateExtractElement(masked.getOperand(first + 2), lane);
    Instruction *before = SplitBlockAndInsertIfThen(isActive, &masked, false);
    Builder builder(before, masked);
    Value *address = pointer->getType()->isVectorTy() ? builder.CreateExtractElement(pointer, lane)
                                                      : builder.at(pointer, lane * bytes);
    insertProbes({&masked, first, bytes, Align(1), isWrite}, {address}, before);
  }
}

}  // namespace

void insertChecks(const Selection &selection) {
  for (const Access &access : selection.accesses) checkAccess(access);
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
