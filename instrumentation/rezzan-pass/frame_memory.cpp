#include "frame_memory.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rezzan {
namespace {

// Longer runs are written by a call.
constexpr uint64_t kMaxInlineTokenBytes = 64, kMaxInlineZeroBytes = 320;
constexpr uint64_t kPair = 2 * REZZAN_WORD;

// Two words where `bytes` has room for them, otherwise one.
FixedVectorType *nextWords(Builder &builder, uint64_t bytes) {
  return FixedVectorType::get(builder.getInt64Ty(), bytes > REZZAN_WORD ? 2 : 1);
}

Value *movesFrames(Builder &builder) {
  auto *flag = cast<GlobalVariable>(
      builder.module().getOrInsertGlobal("__rezzan_moves_frames", builder.getInt8Ty()));
  flag->setLinkage(GlobalValue::ExternalWeakLinkage);
  return builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), flag));
}

}  // namespace

FrameMemory::FrameMemory(const FrameLayout &layout, Flags flags)
    : layout_(layout),
      record_(layout.makeRecord()),
      body_(bodyOf(*layout.variables.front().original->getFunction())) {
  Builder builder(body_);
  onStack_ = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), layout.bytes));
  onStack_->setAlignment(layout.align);
  base_ = onStack_;
  if (!(flags & REZZAN_NEVER_MOVES_FRAMES) && layout.bytes <= REZZAN_MAX_MOVED_BYTES &&
      layout.align <= REZZAN_MAX_MOVED_ALIGNMENT)
    enter(flags);
}

void FrameMemory::enter(Flags flags) {
  Builder entry(body_);
  Value *home = entry.at(onStack_, 0);
  BasicBlock *first = body_->getParent();
  bool always = flags & REZZAN_ALWAYS_MOVES_FRAMES;
  Builder builder(always ? body_ : rarelyIf(movesFrames(entry), body_));
  CallInst *moved =
      builder.callRuntime("enter_frame", {home, builder.getInt64(layout_.bytes)}, home->getType());
  moved->addRetAttr(Attribute::getWithAlignment(builder.getContext(), layout_.align));
  base_ = moved;
  if (always) return;
  PHINode *either = Builder(body_).CreatePHI(home->getType(), 2);
  either->addIncoming(home, first);
  either->addIncoming(moved, moved->getParent());
  base_ = either;
}

void FrameMemory::leave(Instruction *before) const {
  if (base_ == onStack_) return;
  Builder test(before);
  Builder builder(rarelyIf(test.CreateICmpNE(base_, test.at(onStack_, 0)), before), *before);
  builder.callRuntime("leave_frame", {base_, builder.getInt64(layout_.bytes)});
}

// Each user gets the address anew. One that was computed at the entry would need a register or a
// word of the stack for the whole call.
void FrameMemory::redirectUses(Instruction &pointer, uint64_t offset) const {
  DenseMap<std::pair<User *, Instruction *>, Value *> made;
  for (Use &use : make_early_inc_range(pointer.uses())) {
    auto *user = cast<Instruction>(use.getUser());
    auto *step = dyn_cast<GetElementPtrInst>(user);
    APInt distance(64, 0);
    if (user->getType()->isPointerTy() &&
        (isa<BitCastInst>(user) ||
         (step && step->accumulateConstantOffset(layoutOf(*user), distance)))) {
      redirectUses(*user, offset + distance.getZExtValue());
      continue;
    }
    auto *merge = dyn_cast<PHINode>(user);
    Instruction *before = merge ? merge->getIncomingBlock(use)->getTerminator() : user;
    // A phi must get the same value for each edge from one block.
    Value *&address = made[{user, before}];
    Builder builder(before);
    if (!address) address = builder.CreatePointerCast(at(builder, offset), pointer.getType());
    use.set(address);
  }
}

void FrameMemory::replaceVariables() const {
  Function &function = *onStack_->getFunction();
  DIBuilder debugInfo(*function.getParent());
  Builder builder(base_ == onStack_ ? onStack_->getNextNode()
                                    : cast<Instruction>(base_)->getNextNode());
  // Without optimization, a debugger finds every variable at any time, through this word.
  AllocaInst *link = nullptr;
  if (base_ != onStack_ && function.hasOptNone()) {
    link = Builder(onStack_).CreateAlloca(base_->getType());
    builder.CreateStore(base_, link);
  }
  for (const Variable &variable : layout_.variables) {
    AllocaInst &original = *variable.original;
    auto offset = static_cast<int>(variable.offset);
    if (link) replaceDbgDeclare(&original, link, debugInfo, DIExpression::DerefBefore, offset);
    if (base_ == onStack_)
      replaceDbgDeclare(&original, onStack_, debugInfo, DIExpression::ApplyOffset, offset);
    redirectUses(original, variable.offset);
    original.replaceAllUsesWith(
        builder.CreatePointerCast(at(builder, variable.offset), original.getType()));
  }
  for (const Variable &variable : layout_.variables) variable.original->eraseFromParent();
}

Value *FrameMemory::at(Builder &builder, uint64_t offset, Type *type) const {
  return builder.at(base_, static_cast<int64_t>(offset), type);
}

// The marks are stored separately, so that no register ever holds a token. One that outlived the
// frame could be saved at the token's own address, by a signal or a push, and be valid there.
void FrameMemory::storeTokens(Builder &builder, uint64_t offset, uint64_t bytes, rezzan_kind kind,
                              unsigned boundary) const {
  if (bytes > kMaxInlineTokenBytes) {
    builder.callRuntime("fill_frame", {at(builder, offset), builder.getInt64(bytes),
                                       builder.getInt32(kind), builder.getInt32(boundary)});
    return;
  }
  Value *base = builder.CreatePtrToInt(base_, builder.getInt64Ty());
  for (uint64_t done = 0; done < bytes; done += kPair) {
    FixedVectorType *type = nextWords(builder, bytes - done);
    SmallVector<uint64_t, 2> rest;
    for (uint64_t i = 0; i < type->getNumElements(); i++) {
      uint64_t token = rezzan_token(offset + done + i * REZZAN_WORD, kind);
      rest.push_back((token & maskTrailingOnes<uint64_t>(56)) + std::exchange(boundary, 0));
    }
    Value *words = builder.CreateAdd(builder.CreateVectorSplat(rest.size(), base),
                                     ConstantDataVector::get(builder.getContext(), rest));
    builder.CreateAlignedStore(words, at(builder, offset + done, type), Align(REZZAN_WORD), true);
  }
  for (uint64_t top = REZZAN_WORD - 1; top < bytes; top += REZZAN_WORD)
    builder.CreateStore(builder.getInt8(REZZAN_MARK), at(builder, offset + top), true);
}

// Volatile, because to the code generator these are dead stores.
void FrameMemory::storeZeros(Builder &builder, uint64_t offset, uint64_t bytes) const {
  if (bytes > kMaxInlineZeroBytes) {
    builder.callRuntime("erase_stack", {at(builder, offset), at(builder, offset + bytes)});
    return;
  }
  for (uint64_t done = 0; done < bytes; done += kPair) {
    Type *type = nextWords(builder, bytes - done);
    builder.CreateAlignedStore(Constant::getNullValue(type), at(builder, offset + done, type),
                               Align(REZZAN_WORD), true);
  }
}

void FrameMemory::writeZone(Builder &builder, size_t index) const {
  const FrameLayout::Zone &zone = layout_.zones[index];
  if (index == 0) builder.CreateStore(record_, at(builder, 0, record_->getType()), true);
  storeTokens(builder, zone.offset, zone.bytes, index == 0 ? REZZAN_STACK_LEFT : REZZAN_STACK_RIGHT,
              zone.boundary);
}

void FrameMemory::eraseZone(Builder &builder, size_t index) const {
  const FrameLayout::Zone &zone = layout_.zones[index];
  // Leftover padding would be harmless, but would send later checks to the runtime.
  uint64_t padding = zone.boundary ? REZZAN_WORD : 0;
  storeZeros(builder, zone.offset - padding, zone.bytes + padding);
}

Value *FrameMemory::isMarkedBefore(Builder &builder, uint64_t offset) const {
  return builder.isMark(at(builder, offset - 1));
}

// Junk in an array's last word makes a missing terminator show, whatever the stack held before.
void FrameMemory::padVariable(Builder &builder, const Variable &variable) const {
  unsigned boundary = variable.bytes % REZZAN_WORD;
  if (!boundary && !(variable.isIndexed && variable.bytes)) return;
  uint64_t last = variable.offset + variable.paddedBytes() - REZZAN_WORD;
  builder.CreateStore(builder.getInt64(rezzan_padded(REZZAN_JUNK, boundary)),
                      at(builder, last, builder.getInt64Ty()), true);
}

void FrameMemory::coverVariable(Builder &builder, const Variable &variable) const {
  storeTokens(builder, variable.offset, variable.paddedBytes(), REZZAN_STACK_SCOPE);
}

void FrameMemory::uncoverVariable(Builder &builder, const Variable &variable) const {
  if (variable.paddedBytes() <= kMaxInlineTokenBytes)
    storeZeros(builder, variable.offset, variable.paddedBytes());
  else
    builder.callRuntime("clear_scope",
                        {at(builder, variable.offset), builder.getInt64(variable.paddedBytes())});
}

void FrameMemory::reviveVariable(Builder &builder, const Variable &variable) const {
  builder.callRuntime("erase_stack", {at(builder, variable.offset),
                                      at(builder, variable.offset + variable.paddedBytes())});
}

}  // namespace rezzan
