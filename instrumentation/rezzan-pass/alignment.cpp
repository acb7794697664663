#include "alignment.h"

#include <llvm/Transforms/Utils/Local.h>

#include "emit.h"
#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {
namespace {

// Holds the place in the word if that is known. Otherwise it is empty, and says only that the
// access is to a member or an element.
constexpr StringLiteral kNote = "rezzan.aligned";

bool holdsPointer(const Type *type) {
  return type->isPointerTy() || any_of(type->subtypes(), holdsPointer);
}

// Pointers, and records that hold some, are not read from file formats, so we trust their
// alignment.
std::optional<unsigned> placeByTypes(const Access &access) {
  if (access.type && holdsPointer(access.type) && access.align >= REZZAN_WORD) return 0;
  const DataLayout &layout = layoutOf(*access.instruction);
  Value *base = access.pointer();
  uint64_t offset = 0;
  while (getKnownAlignment(base, layout) < REZZAN_WORD) {
    if (auto *cast = dyn_cast<BitCastOperator>(base)) {
      base = cast->getOperand(0);
      continue;
    }
    auto *step = dyn_cast<GEPOperator>(base);
    APInt bytes(64, 0);
    if (!step || !step->accumulateConstantOffset(layout, bytes)) return std::nullopt;
    base = step->getPointerOperand();
    offset += bytes.getZExtValue();
    Type *record = step->getSourceElementType();
    if (holdsPointer(record) && layout.getABITypeAlign(record) >= REZZAN_WORD &&
        access.align >= commonAlignment(Align(REZZAN_WORD), offset))
      break;
  }
  return offset % REZZAN_WORD;
}

}  // namespace

void noteAlignment(Instruction &instruction) {
  auto *pointer = dyn_cast_or_null<GEPOperator>(getLoadStorePointerOperand(&instruction));
  if (!pointer || pointer->getPointerAddressSpace() != 0) return;
  LLVMContext &context = instruction.getContext();
  for (const Access &access : accessesOf(instruction)) {
    SmallVector<Metadata *, 1> contents;
    if (std::optional<unsigned> place = placeByTypes(access))
      contents.push_back(
          ConstantAsMetadata::get(ConstantInt::get(Type::getInt8Ty(context), *place)));
    if (!contents.empty() || !release::mayBeCastFromBytes(pointer))
      instruction.setMetadata(kNote, MDNode::get(context, contents));
  }
}

std::optional<unsigned> placeInWord(const Access &access) {
  const MDNode *note = access.instruction->getMetadata(kNote);
  if (!note || note->getNumOperands() == 0) return placeByTypes(access);
  return mdconst::extract<ConstantInt>(note->getOperand(0))->getZExtValue();
}

bool staysInOneWord(const Access &access) {
  if (access.bytes == 1) return true;
  return access.bytes <= REZZAN_WORD && access.align >= access.bytes &&
         (access.instruction->hasMetadata(kNote) || !release::mayBeCastFromBytes(access.pointer()));
}

}  // namespace rezzan
