#include "slot.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rezzan {
namespace {

constexpr uint64_t kMaxRightRedzone = 256;
// Tokens for larger variables are written by the runtime.
constexpr uint64_t kMaxSmallBytes = 64;

std::string describe(AllocaInst &variable) {
  SmallVector<DbgVariableIntrinsic *> notes;
  findDbgUsers(notes, &variable);
  for (const DbgVariableIntrinsic *note : notes) {
    // A plain dbg.value describes some pointer to the variable.
    if (!note->isAddressOfVariable() && !note->getExpression()->startsWithDeref()) continue;
    const DILocalVariable *source = note->getVariable();
    return ("'" + source->getName() + "' (line " + Twine(source->getLine()) + ") of " +
            source->getScope()->getSubprogram()->getName())
        .str();
  }
  return ("of " + variable.getFunction()->getName()).str();
}

// Two words where `bytes` has room for them, otherwise one.
FixedVectorType *nextWords(Builder &builder, uint64_t bytes) {
  return FixedVectorType::get(builder.getInt64Ty(), bytes > REZZAN_WORD ? 2 : 1);
}

}  // namespace

Slot::Slot(AllocaInst &variable, Precision precision) {
  Module &module = *variable.getModule();
  bytes_ = *variable.getAllocationSizeInBits(module.getDataLayout()) / 8;
  isIndexed_ = variable.isArrayAllocation() || holdsArray(variable.getAllocatedType());
  zones_ = redzonesFor(bytes_, isIndexed_, kMaxRightRedzone);
  if (precision == Precision::Word) bytes_ = zones_.padded;
  Align align = std::max(variable.getAlign(), Align(REZZAN_MIN_REDZONE));
  start_ = alignTo(zones_.left, align);
  description_ = privateString(module, describe(variable));

  Builder builder(&variable);
  uint64_t total = start_ + zones_.padded + zones_.right + sizeof(char *);
  storage_ = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), total));
  storage_->setAlignment(align);
  DIBuilder debugInfo(module);
  Value *replacement = builder.CreatePointerCast(at(builder, 0), variable.getType());
  replaceDbgDeclare(&variable, storage_, debugInfo, DIExpression::ApplyOffset, start_);
  variable.replaceAllUsesWith(replacement);
  variable.eraseFromParent();
}

Value *Slot::at(Builder &builder, int64_t offset, Type *type) const {
  return builder.at(storage_, start_ + offset, type);
}

bool Slot::isSmall() const { return bytes_ <= kMaxSmallBytes; }

// The marks are stored separately, so that no register ever holds a token. One that outlived the
// frame could be saved at the token's own address, by a signal or a push, and be valid there.
void Slot::storeTokens(Builder &builder, int64_t offset, uint64_t bytes, rezzan_kind kind,
                       unsigned boundary) const {
  Value *base = builder.CreatePtrToInt(storage_, builder.getInt64Ty());
  for (uint64_t done = 0; done < bytes; done += 2 * REZZAN_WORD) {
    FixedVectorType *type = nextWords(builder, bytes - done);
    SmallVector<uint64_t, 2> rest;
    for (unsigned i = 0; i < type->getNumElements(); i++) {
      uint64_t token = rezzan_token(start_ + offset + done + i * REZZAN_WORD, kind);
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
void Slot::storeZeros(Builder &builder, int64_t offset, uint64_t bytes) const {
  for (uint64_t done = 0; done < bytes; done += 2 * REZZAN_WORD) {
    Type *type = nextWords(builder, bytes - done);
    builder.CreateAlignedStore(Constant::getNullValue(type), at(builder, offset + done, type),
                               Align(REZZAN_WORD), true);
  }
}

void Slot::addRedzones(Builder &builder) const {
  Value *trailer = at(builder, zones_.padded + zones_.right, builder.getInt8PtrTy());
  builder.CreateStore(description_, trailer, true);
  if (!isSmall()) {
    builder.callRuntime("guard_variable",
                        {at(builder, 0), builder.getInt64(bytes_), builder.getInt64(zones_.right)});
    return;
  }
  unsigned boundary = bytes_ % REZZAN_WORD;
  storeTokens(builder, -zones_.left, zones_.left, REZZAN_STACK_LEFT);
  storeTokens(builder, zones_.padded, zones_.right, REZZAN_STACK_RIGHT, boundary);
  // Junk in an array's last word makes a missing terminator show, whatever the stack held before.
  if (boundary || (isIndexed_ && bytes_))
    builder.CreateStore(builder.getInt64(rezzan_padded(REZZAN_JUNK, boundary)),
                        at(builder, zones_.padded - REZZAN_WORD, builder.getInt64Ty()), true);
}

void Slot::eraseRedzones(Builder &builder) const {
  storeZeros(builder, -zones_.left, zones_.left);
  // Leftover padding would be harmless, but would send later checks to the runtime.
  uint64_t wholeWords = alignDown(bytes_, REZZAN_WORD);
  storeZeros(builder, wholeWords, zones_.padded - wholeWords + zones_.right);
}

Value *Slot::mayHaveRedzones(Builder &builder) const {
  return builder.isMark(at(builder, -zones_.left + REZZAN_WORD - 1));
}

void Slot::endScope(Builder &builder) const {
  if (isSmall())
    storeTokens(builder, 0, zones_.padded, REZZAN_STACK_SCOPE);
  else
    builder.callRuntime("end_scope", {at(builder, 0), builder.getInt64(zones_.padded)});
}

void Slot::clearScope(Builder &builder) const {
  if (isSmall())
    storeZeros(builder, 0, zones_.padded);
  else
    builder.callRuntime("clear_scope", {at(builder, 0), builder.getInt64(zones_.padded)});
}

}  // namespace rezzan
