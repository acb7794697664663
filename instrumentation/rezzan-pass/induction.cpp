#include "induction.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace rezzan {
namespace {

constexpr int64_t kMaxStep = 1 << 16;

// `value` as another one plus a constant.
std::pair<Value *, int64_t> splitConstant(Value *value, const DataLayout &layout) {
  if (value->getType()->isPointerTy()) {
    Address address = addressOf(value, layout);
    if (address.terms.empty()) return {address.base, static_cast<int64_t>(address.offset)};
  }
  Value *rest = nullptr;
  const APInt *constant = nullptr;
  if (match(value, m_Add(m_Value(rest), m_APInt(constant))) && constant->isSignedIntN(64))
    return {rest, constant->getSExtValue()};
  return {value, 0};
}

Value *firstValue(Value *value, const Loop &loop) {
  if (loop.isLoopInvariant(value)) return value;
  return cast<PHINode>(value)->getIncomingValueForBlock(loop.getLoopPreheader());
}

Value *asInteger(Builder &builder, Value *value) {
  return value->getType()->isPointerTy() ? builder.CreatePtrToInt(value, builder.getInt64Ty())
                                         : value;
}

// Whether every turn that comes round again has passed `block`.
bool isOnEveryTurn(const BasicBlock *block, const Loop &loop) {
  for (const BasicBlock *at = loop.getLoopLatch(); at && at != loop.getHeader();
       at = at->getSinglePredecessor())
    if (at == block) return true;
  return block == loop.getHeader();
}

}  // namespace

std::optional<int64_t> stepOf(Value *value, const Loop &loop) {
  if (loop.isLoopInvariant(value)) return 0;
  auto *counter = dyn_cast<PHINode>(value);
  if (!counter || counter->getParent() != loop.getHeader()) return std::nullopt;
  auto [origin, step] =
      splitConstant(counter->getIncomingValueForBlock(loop.getLoopLatch()), layoutOf(*counter));
  if (origin != counter || step < -kMaxStep || step > kMaxStep) return std::nullopt;
  return step;
}

std::optional<int64_t> strideOf(const Address &address, const Loop &loop) {
  std::optional<int64_t> baseStep = stepOf(address.base, loop);
  if (!baseStep) return std::nullopt;
  auto stride = static_cast<uint64_t>(*baseStep);
  for (auto [value, scale] : address.terms) {
    std::optional<int64_t> step = stepOf(value, loop);
    // A narrower counter jumps when it overflows.
    if (!step || (*step && !value->getType()->isIntegerTy(64))) return std::nullopt;
    stride += static_cast<uint64_t>(*step) * scale;
  }
  return static_cast<int64_t>(stride);
}

Value *firstAddress(Builder &builder, const Address &address, const Loop &loop) {
  Value *offset = builder.getInt64(address.offset);
  for (auto [value, scale] : address.terms) {
    Value *index = builder.CreateSExtOrTrunc(firstValue(value, loop), builder.getInt64Ty());
    offset = builder.CreateAdd(builder.CreateMul(index, builder.getInt64(scale)), offset);
  }
  return builder.CreateGEP(builder.getInt8Ty(), builder.at(firstValue(address.base, loop), 0),
                           offset);
}

std::optional<LoopExit> exitOf(const Loop &loop) {
  BasicBlock *exiting = loop.getExitingBlock();
  auto *branch = exiting ? dyn_cast<BranchInst>(exiting->getTerminator()) : nullptr;
  if (!branch || !branch->isConditional() || !isOnEveryTurn(exiting, loop)) return std::nullopt;
  auto *test = dyn_cast<ICmpInst>(branch->getCondition());
  if (!test) return std::nullopt;
  CmpInst::Predicate leavesIf =
      loop.contains(branch->getSuccessor(0)) ? test->getInversePredicate() : test->getPredicate();
  Value *compared = test->getOperand(0), *limit = test->getOperand(1);
  if (!loop.isLoopInvariant(limit)) {
    std::swap(compared, limit);
    leavesIf = CmpInst::getSwappedPredicate(leavesIf);
  }
  const DataLayout &layout = layoutOf(*test);
  auto [counter, lead] = splitConstant(compared, layout);
  std::optional<int64_t> step = stepOf(counter, loop);
  if (!loop.isLoopInvariant(limit) || !step || !*step || leavesIf == CmpInst::ICMP_NE ||
      layout.getTypeSizeInBits(limit->getType()) > 64)
    return std::nullopt;
  return LoopExit{cast<PHINode>(counter), *step, lead, limit, leavesIf};
}

// The number is only a guess until the loop's own test has been applied to it.
LastTurn lastTurnOf(Builder &builder, const LoopExit &exit, const Loop &loop) {
  Value *limit = asInteger(builder, exit.limit);
  auto constant = [&](int64_t value) { return ConstantInt::getSigned(limit->getType(), value); };
  Value *first =
      builder.CreateAdd(asInteger(builder, firstValue(exit.counter, loop)), constant(exit.lead));
  Value *distance =
      exit.step > 0 ? builder.CreateSub(limit, first) : builder.CreateSub(first, limit);
  int64_t size = std::abs(exit.step);
  bool mustPass = CmpInst::isStrictPredicate(exit.leavesIf);
  Value *turns =
      builder.CreateUDiv(builder.CreateAdd(distance, constant(size - !mustPass)), constant(size));
  Value *last = builder.CreateAdd(first, builder.CreateMul(turns, constant(exit.step)));
  return {builder.CreateZExt(turns, builder.getInt64Ty()),
          builder.CreateICmp(exit.leavesIf, last, limit)};
}

}  // namespace rezzan
