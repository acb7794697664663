#include "frame_layout.h"

#include "emit.h"
#include "objects.h"
#include "redzones.h"

using namespace llvm;

namespace rezzan {
namespace {

// Up to this many variables, a frame can afford longer redzones around its short arrays.
constexpr size_t kFewVariables = 4;
constexpr uint64_t kAroundArray = 32, kAtEdge = 24;

std::string describe(AllocaInst &variable) {
  const DILocalVariable *source = release::variableIn(variable);
  if (!source) return ("of " + variable.getFunction()->getName()).str();
  return ("'" + source->getName() + "' (line " + Twine(source->getLine()) + ") of " +
          source->getScope()->getSubprogram()->getName())
      .str();
}

// Either neighbour is null at an edge of the frame.
uint64_t zoneBetween(const FrameLayout::Variable *left, const FrameLayout::Variable *right,
                     bool isRoomy) {
  uint64_t bytes = left ? redzoneInFrame(left->bytes) : 0;
  bool isEdge = !left || !right;
  if (isEdge) bytes = std::max(bytes, kAtEdge);
  bool touchesArray = (left && left->isIndexed) || (right && right->isIndexed);
  return touchesArray && (isRoomy || isEdge) ? std::max(bytes, kAroundArray) : bytes;
}

}  // namespace

FrameLayout::FrameLayout(ArrayRef<AllocaInst *> originals, Flags flags) {
  for (AllocaInst *original : originals) {
    uint64_t size = bytesOf(*original, layoutOf(*original));
    variables.push_back(
        {original, variables.size(),
         flags & REZZAN_BYTE_PRECISE ? size : alignTo(size, REZZAN_WORD),
         original->isArrayAllocation() || holdsArray(original->getAllocatedType())});
    align = std::max(align, original->getAlign());
  }
  // So that no short variable has to write a long neighbour's redzone. The offsets only count yet.
  sort(variables, [](const Variable &left, const Variable &right) {
    return std::tie(left.bytes, left.offset) < std::tie(right.bytes, right.offset);
  });
  for (size_t i = 0; i <= variables.size(); i++) {
    const Variable *left = i > 0 ? &variables[i - 1] : nullptr;
    Variable *right = i < variables.size() ? &variables[i] : nullptr;
    uint64_t end = bytes + zoneBetween(left, right, variables.size() <= kFewVariables);
    if (right) end = right->offset = alignTo(end, right->original->getAlign());
    zones.push_back({bytes, end - bytes, left ? unsigned(left->bytes % REZZAN_WORD) : 0});
    bytes = end + (right ? right->paddedBytes() : 0);
  }
}

Constant *FrameLayout::makeRecord() const {
  Module &module = *variables.front().original->getModule();
  SmallVector<uint64_t> numbers{REZZAN_FRAME_MAGIC, bytes, variables.size()};
  std::string descriptions;
  for (const Variable &variable : variables) {
    numbers.append({variable.offset, variable.bytes});
    descriptions += describe(*variable.original) + '\0';
  }
  LLVMContext &context = module.getContext();
  return privateRecord(module, ConstantStruct::getAnon(
                                   {ConstantDataArray::get(context, numbers),
                                    ConstantDataArray::getString(context, descriptions, false)}));
}

}  // namespace rezzan
