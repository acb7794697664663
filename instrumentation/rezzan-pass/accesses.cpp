#include "accesses.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include <optional>

#include "emit.h"
#include "flow.h"
#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {
namespace {

// Data flow takes a bit for each access and block.
constexpr size_t kMaxFlowBits = size_t{1} << 30;

// Bytes at constant offsets from a pointer.
struct Span {
  const Value *base;
  int64_t begin, end;
};

const DataLayout &layoutOf(const Instruction &instruction) {
  return instruction.getModule()->getDataLayout();
}

Span spanOf(const Access &access) {
  int64_t offset = 0;
  const Value *base =
      GetPointerBaseWithConstantOffset(access.pointer(), offset, layoutOf(*access.instruction));
  return {base, offset, static_cast<int64_t>(offset + access.bytes)};
}

// 0 if unknown.
uint64_t objectBytes(const Value &object, const DataLayout &layout) {
  if (const auto *variable = dyn_cast<AllocaInst>(&object))
    return variable->getAllocationSizeInBits(layout).getValueOr(TypeSize::Fixed(0)) / 8;
  if (const auto *argument = dyn_cast<Argument>(&object))
    return argument->getPassPointeeByValueCopySize(layout);
  const auto *global = dyn_cast<GlobalVariable>(&object);
  if (!global || !global->getValueType()->isSized()) return 0;
  // The definition of an array may be shorter than a declaration says.
  if (!global->hasExactDefinition() && global->getValueType()->isArrayTy()) return 0;
  return layout.getTypeAllocSize(global->getValueType());
}

bool fits(int64_t offset, uint64_t bytes, uint64_t room) {
  return offset >= 0 && bytes <= room && static_cast<uint64_t>(offset) <= room - bytes;
}

bool isInBounds(const Access &access) {
  Span span = spanOf(access);
  return fits(span.begin, access.bytes, objectBytes(*span.base, layoutOf(*access.instruction)));
}

bool isCheckable(const Value *pointer) {
  return pointer->getType()->getPointerAddressSpace() == 0 && !pointer->isSwiftError();
}

// Whether memory that was valid before `instruction` may hold tokens after it.
bool mayAddTokens(const Instruction &instruction) {
  if (isToolCode(instruction)) return false;
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsic->isLifetimeStartOrEnd() ||
           intrinsic->getIntrinsicID() == Intrinsic::stackrestore;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return !call->onlyReadsMemory() && !call->hasFnAttr(Attribute::NoFree);
  return instruction.isAtomic();
}

// Valid bytes on both sides vouch for those between, if no redzone fits there.
bool isVouchedFor(const Span &span, ArrayRef<unsigned> relatives, ArrayRef<Span> spans,
                  const BitVector &valid) {
  std::optional<int64_t> validUpTo, validFrom;
  for (unsigned index : relatives) {
    if (!valid[index]) continue;
    const Span &other = spans[index];
    if (other.begin <= span.begin) validUpTo = std::max(validUpTo.value_or(other.end), other.end);
    if (other.end >= span.end) validFrom = std::min(validFrom.value_or(other.begin), other.begin);
  }
  return validUpTo && validFrom && *validFrom < *validUpTo + REZZAN_MIN_REDZONE;
}

// `accesses` is in the order of the function's instructions.
std::vector<Access> withoutRepeats(Function &function, std::vector<Access> accesses) {
  if (accesses.empty() || accesses.size() * function.size() > kMaxFlowBits) return accesses;
  std::vector<Span> spans;
  DenseMap<const Value *, SmallVector<unsigned>> byBase;
  DenseMap<const Instruction *, SmallVector<unsigned, 2>> byInstruction;
  for (const Access &access : accesses) {
    byInstruction[access.instruction].push_back(spans.size());
    byBase[spanOf(access).base].push_back(spans.size());
    spans.push_back(spanOf(access));
  }
  auto step = [&](Instruction &instruction, BitVector &valid) {
    for (unsigned index : byInstruction.lookup(&instruction)) valid.set(index);
    if (mayAddTokens(instruction)) valid.reset();
  };
  std::vector<Access> needed;
  auto visit = [&](Instruction &instruction, const BitVector &valid) {
    for (unsigned index : byInstruction.lookup(&instruction))
      if (!isVouchedFor(spans[index], byBase[spans[index].base], spans, valid))
        needed.push_back(accesses[index]);
  };
  followFacts(function, accesses.size(), Paths::All, step, visit);
  return needed;
}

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

bool isAlwaysInBounds(Value &object, uint64_t bytes) {
  SmallVector<Value *> pointers{&object};
  while (!pointers.empty()) {
    for (Use &use : pointers.pop_back_val()->uses()) {
      User *user = use.getUser();
      if (isa<BitCastOperator>(user) || isa<GEPOperator>(user)) {
        pointers.push_back(user);
        continue;
      }
      auto *instruction = dyn_cast<Instruction>(user);
      if (!instruction) return false;
      auto staysInside = [&](const Access &access) {
        Span span = spanOf(access);
        return access.operand == use.getOperandNo() && span.base == &object &&
               fits(span.begin, access.bytes, bytes);
      };
      if (!instruction->isLifetimeStartOrEnd() && none_of(accessesOf(*instruction), staysInside))
        return false;
    }
  }
  return true;
}

Selection selectAccesses(Function &function, const SmallPtrSetImpl<Instruction *> &outOfScope) {
  Selection selection;
  for (Instruction &instruction : instructions(function)) {
    if (isToolCode(instruction)) continue;
    SmallVector<Access, 2> unsafe = accessesOf(instruction);
    erase_if(unsafe, [&](const Access &access) {
      return !isCheckable(access.pointer()) ||
             (isInBounds(access) && !outOfScope.contains(&instruction));
    });
    auto *range = dyn_cast<MemIntrinsic>(&instruction);
    if (range && selectRange(*range, !unsafe.empty(), selection)) continue;
    auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (intrinsic && isMaskedAccess(*intrinsic)) selection.masked.push_back(intrinsic);
    append_range(selection.accesses, unsafe);
  }
  selection.accesses = withoutRepeats(function, std::move(selection.accesses));
  return selection;
}

}  // namespace rezzan
