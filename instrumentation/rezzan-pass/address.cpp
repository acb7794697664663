#include "address.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace rezzan {
namespace {

constexpr unsigned kMaxDepth = 4, kMaxSteps = 32;

// The most that `value` can be, taken as unsigned.
uint64_t upperBound(Value *value, unsigned depth = 0) {
  unsigned bits = value->getType()->getIntegerBitWidth();
  if (bits > 64) return UINT64_MAX;
  uint64_t all = maxUIntN(bits), constant = 0;
  if (match(value, m_ConstantInt(constant))) return constant;
  auto *operation = dyn_cast<Instruction>(value);
  if (!operation || depth == kMaxDepth) return all;
  auto of = [&](unsigned operand) { return upperBound(operation->getOperand(operand), depth + 1); };
  switch (operation->getOpcode()) {
    case Instruction::ZExt:
    case Instruction::Trunc: return std::min(of(0), all);
    case Instruction::And: return std::min(of(0), of(1));
    case Instruction::Or:
    case Instruction::Xor:
      return maskTrailingOnes<uint64_t>(APInt(64, of(0) | of(1)).getActiveBits());
    case Instruction::Add: return std::min(SaturatingAdd(of(0), of(1)), all);
    case Instruction::URem: return std::min(of(1) - 1, all);
    case Instruction::LShr:
      return match(operation->getOperand(1), m_ConstantInt(constant)) && constant < bits
                 ? of(0) >> constant
                 : all;
    case Instruction::Select: return std::max(of(1), of(2));
    default: return all;
  }
}

void addIndex(Address &address, Value *index, uint64_t scale, const DataLayout &layout,
              unsigned depth = 0) {
  Value *left = nullptr, *right = nullptr;
  const APInt *constant = nullptr;
  auto add = [&](Value *part, uint64_t by) { addIndex(address, part, by, layout, depth + 1); };
  bool canSplit = index->getType()->isIntegerTy(64) && depth < kMaxDepth;
  if (match(index, m_APInt(constant))) {
    address.offset += scale * constant->sextOrTrunc(64).getZExtValue();
  } else if (canSplit && (match(index, m_Add(m_Value(left), m_Value(right))) ||
                          (match(index, m_Or(m_Value(left), m_Value(right))) &&
                           match(right, m_APInt(constant)) &&
                           constant->isSubsetOf(computeKnownBits(left, layout).Zero)))) {
    add(left, scale);
    add(right, scale);
  } else if (canSplit && match(index, m_Mul(m_Value(left), m_APInt(constant)))) {
    add(left, scale * constant->getZExtValue());
  } else if (canSplit && match(index, m_Shl(m_Value(left), m_APInt(constant))) &&
             constant->ult(64)) {
    add(left, scale << constant->getZExtValue());
  } else {
    address.terms.emplace_back(index, scale);
  }
}

void addStep(Address &address, GEPOperator &step, const DataLayout &layout) {
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    if (StructType *record = index.getStructTypeOrNull())
      address.offset += layout.getStructLayout(record)->getElementOffset(
          cast<ConstantInt>(index.getOperand())->getZExtValue());
    else
      addIndex(address, index.getOperand(), layout.getTypeAllocSize(index.getIndexedType()),
               layout);
  }
}

}  // namespace

bool Address::isAlwaysWithin(uint64_t bytes, uint64_t room) const {
  uint64_t end = SaturatingAdd(offset, bytes);
  for (auto [value, scale] : terms) {
    uint64_t most = upperBound(value);
    if (most > maxUIntN(std::min(value->getType()->getIntegerBitWidth(), 64U)) / 2) return false;
    end = SaturatingMultiplyAdd(most, scale, end);
  }
  return end <= room;
}

Address addressOf(Value *pointer, const DataLayout &layout) {
  Address address{pointer, {}};
  // In unreachable code, a step may be its own operand.
  for (unsigned steps = 0; steps < kMaxSteps; steps++) {
    if (auto *step = dyn_cast<GEPOperator>(address.base))
      addStep(address, *step, layout);
    else if (!isa<BitCastOperator>(address.base))
      break;
    address.base = cast<Operator>(address.base)->getOperand(0);
  }
  return address;
}

}  // namespace rezzan
