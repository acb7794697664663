#include "loops.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "induction.h"
#include "plan.h"

using namespace llvm;

namespace rezzan {
namespace {

constexpr size_t kMaxInstructions = 800, kMaxSweeps = 12;
// The runtime reads all between the first turn's bytes and the last's, so they must lie close.
constexpr int64_t kMaxStride = 256, kMaxWidth = 256;
constexpr uint64_t kMaxTurns = uint64_t{1} << 31;
// Asking the runtime once costs about as much as so many checks.
constexpr uint64_t kChecksPerQuestion = 24;

// Accesses that move together. In the first turn they touch `width` bytes from `address`.
struct Sweep {
  Address address;
  int64_t stride, width;

  bool absorb(const Address &other, int64_t bytes) {
    auto distance = static_cast<int64_t>(other.offset - address.offset);
    if (other.base != address.base || other.terms != address.terms || distance < -kMaxWidth ||
        distance > kMaxWidth)
      return false;
    int64_t begin = std::min<int64_t>(distance, 0), end = std::max(distance + bytes, width);
    if (end - begin > kMaxWidth) return false;
    address.offset += begin;
    width = end - begin;
    return true;
  }
};

struct Hoisting {
  Loop *loop;
  LoopExit exit;
  SmallVector<Sweep> sweeps;
  SmallVector<Instruction *> accesses;
};

// Nothing in such a loop can make valid memory invalid.
bool isTight(const Loop &loop) {
  size_t count = 0;
  for (BasicBlock *block : loop.blocks()) {
    if (block->hasAddressTaken() || !isa<BranchInst, SwitchInst>(block->getTerminator()))
      return false;
    for (Instruction &instruction : block->instructionsWithoutDebug())
      if (++count > kMaxInstructions || !canBeOvertaken(instruction)) return false;
  }
  return loop.isInnermost();
}

void addAccess(Hoisting &hoisting, const Access &access) {
  Address address = addressOf(access.pointer(), layoutOf(*access.instruction));
  std::optional<int64_t> stride = strideOf(address, *hoisting.loop);
  auto bytes = static_cast<int64_t>(access.bytes);
  if (!stride || *stride < -kMaxStride || *stride > kMaxStride || bytes > kMaxWidth) return;
  sort(address.terms);
  if (none_of(hoisting.sweeps, [&](Sweep &sweep) { return sweep.absorb(address, bytes); })) {
    if (hoisting.sweeps.size() == kMaxSweeps) return;
    hoisting.sweeps.push_back({address, *stride, bytes});
  }
  hoisting.accesses.push_back(access.instruction);
}

std::optional<Hoisting> planHoisting(Loop &loop, Objects &objects) {
  std::optional<LoopExit> exit = loop.isLoopSimplifyForm() ? exitOf(loop) : std::nullopt;
  if (!exit) return std::nullopt;
  Hoisting hoisting{&loop, *exit, {}, {}};
  for (BasicBlock *block : loop.blocks()) {
    for (Instruction &instruction : *block) {
      if (!isa<LoadInst, StoreInst>(instruction) || isToolCode(instruction)) continue;
      for (const Access &access : accessesOf(instruction))
        if (isCheckable(access.pointer()) && !objects.isSafe(access)) addAccess(hoisting, access);
    }
  }
  if (hoisting.accesses.empty()) return std::nullopt;
  return hoisting;
}

void labelAsToolCode(Instruction &instruction) {
  instruction.setMetadata("nosanitize", MDNode::get(instruction.getContext(), {}));
}

Value *isValid(Builder &builder, const Sweep &sweep, Value *first, Value *lastTurn) {
  Value *travel = builder.CreateMul(lastTurn, builder.getInt64(std::abs(sweep.stride)));
  if (sweep.stride < 0)
    first = builder.CreateGEP(builder.getInt8Ty(), first, builder.CreateNeg(travel));
  CallInst *answer = builder.callRuntime(
      "is_valid", {first, builder.CreateAdd(travel, builder.getInt64(sweep.width))},
      builder.getInt32Ty());
  labelAsToolCode(*answer);
  return builder.CreateIsNotNull(answer);
}

// Returns the header of the copy, whose phis name the original's preheader.
BasicBlock *copyLoop(const Hoisting &hoisting) {
  const Loop &loop = *hoisting.loop;
  ValueToValueMapTy copyOf;
  SmallVector<BasicBlock *> copies;
  for (BasicBlock *block : loop.blocks()) {
    copies.push_back(CloneBasicBlock(block, copyOf, "", block->getParent()));
    copyOf[block] = copies.back();
  }
  remapInstructionsInBlocks(copies, copyOf);
  BasicBlock *exiting = loop.getExitingBlock();
  for (PHINode &result : loop.getExitBlock()->phis()) {
    Value *original = result.getIncomingValueForBlock(exiting), *copy = copyOf.lookup(original);
    result.addIncoming(copy ? copy : original, cast<BasicBlock>(copyOf[exiting]));
  }
  for (Instruction *access : hoisting.accesses) labelAsToolCode(*cast<Instruction>(copyOf[access]));
  return cast<BasicBlock>(copyOf[loop.getHeader()]);
}

// Ends the block at the builder's place. Control goes on after it only if `condition` holds.
void goOnIf(Builder &builder, Value *condition, BasicBlock *otherwise) {
  BasicBlock *block = builder.GetInsertBlock();
  BasicBlock *next = block->splitBasicBlock(builder.GetInsertPoint());
  block->getTerminator()->eraseFromParent();
  IRBuilder<>(block).CreateCondBr(condition, next, otherwise);
  builder.SetInsertPoint(next->getTerminator());
}

void hoist(const Hoisting &hoisting) {
  const Loop &loop = *hoisting.loop;
  BasicBlock *preheader = loop.getLoopPreheader();
  Builder builder(preheader->getTerminator());
  LastTurn last = lastTurnOf(builder, hoisting.exit, loop);
  SmallVector<Value *> firsts;
  for (const Sweep &sweep : hoisting.sweeps)
    firsts.push_back(firstAddress(builder, sweep.address, loop));
  BasicBlock *copy = copyLoop(hoisting);

  BasicBlock *checked = preheader->splitBasicBlock(preheader->getTerminator());
  preheader->getTerminator()->setSuccessor(0, copy);
  builder.SetInsertPoint(preheader->getTerminator());
  uint64_t fewest = kChecksPerQuestion * hoisting.sweeps.size() / hoisting.accesses.size();
  Value *beyond = builder.CreateSub(last.number, builder.getInt64(fewest));
  goOnIf(builder, builder.CreateICmpULT(beyond, builder.getInt64(kMaxTurns)), checked);
  goOnIf(builder, last.isRight, checked);
  for (size_t i = 0; i < firsts.size(); i++)
    goOnIf(builder, isValid(builder, hoisting.sweeps[i], firsts[i], last.number), checked);
}

}  // namespace

void hoistChecks(Function &function, Objects &objects) {
  if (function.hasOptNone() || function.hasOptSize()) return;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<Loop *> tight;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->getLoopLatch() && isTight(*loop) && exitOf(*loop)) tight.push_back(loop);
  // All loops are put in form before any is examined, because that replaces values.
  for (Loop *loop : tight)
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop *loop : tight) formLCSSA(*loop, dominators, &loops, nullptr);
  for (Loop *loop : tight)
    if (std::optional<Hoisting> hoisting = planHoisting(*loop, objects)) hoist(*hoisting);
}

}  // namespace rezzan
