#include "globals.h"

#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "emit.h"
#include "objects.h"
#include "redzones.h"

using namespace llvm;

namespace rezzan {
namespace {

constexpr uint64_t kMaxShortLiteral = 128;
constexpr const char *kPendingGuard = "__rezzan_link_with_AFL_USE_REZZAN_and_afl_clang_lto";

uint64_t definedBytes(const GlobalVariable &global) {
  return global.getParent()->getDataLayout().getTypeAllocSize(global.getValueType());
}

// Otherwise the linker, the loader or another definition decides what lies around the global.
bool isLayoutOurs(const GlobalVariable &global) {
  return global.hasExactDefinition() && !global.hasComdat() && !global.hasSection() &&
         !global.hasImplicitSection() && !global.isThreadLocal() &&
         !global.isExternallyInitialized() && global.getAddressSpace() == 0 &&
         !global.hasMetadata(LLVMContext::MD_type);
}

bool belongsToTool(const GlobalVariable &global) {
  return any_of(ArrayRef<StringRef>{"__afl_", "__llvm", "__prof", "__sancov"},
                [&](StringRef prefix) { return hasPrefix(global.getName(), prefix); });
}

bool needsGuard(GlobalVariable &global) {
  if (!isLayoutOurs(global) || belongsToTool(global) || definedBytes(global) == 0) return false;
  global.removeDeadConstantUsers();
  return !global.hasLocalLinkage() || !isAlwaysInBounds(global, definedBytes(global));
}

bool isShortLiteral(const GlobalVariable &global) {
  const auto *text = dyn_cast<ConstantDataArray>(global.getInitializer());
  return global.hasPrivateLinkage() && global.isConstant() && text && text->isCString() &&
         definedBytes(global) <= kMaxShortLiteral;
}

Constant *fieldOf(GlobalVariable *record, unsigned index) {
  Type *integer = Type::getInt32Ty(record->getContext());
  Constant *path[] = {ConstantInt::get(integer, 0), ConstantInt::get(integer, index)};
  return ConstantExpr::getInBoundsGetElementPtr(record->getValueType(), record, path);
}

// The value for a field of `record` that leads to `target`.
Constant *offsetTo(Constant *target, GlobalVariable *record, unsigned index) {
  Type *word = Type::getInt64Ty(record->getContext());
  Constant *distance =
      ConstantExpr::getSub(ConstantExpr::getPtrToInt(target, word),
                           ConstantExpr::getPtrToInt(fieldOf(record, index), word));
  return ConstantExpr::getTruncOrBitCast(distance,
                                         record->getValueType()->getStructElementType(index));
}

GlobalVariable *newRecord(Module &module, StructType *type, StringRef section) {
  auto *record =
      new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, nullptr, "rezzan.record");
  record->setSection(section);
  record->setAlignment(module.getDataLayout().getABITypeAlign(type));
  return record;
}

// Moves the global into a private structure with room for redzones. An alias takes over its name,
// linkage and size, so the object looks unchanged from outside.
GlobalVariable *enclose(GlobalVariable &global, const Redzones &zones, Align align) {
  Module &module = *global.getParent();
  auto zeros = [&](uint64_t bytes) {
    return ConstantAggregateZero::get(ArrayType::get(Type::getInt8Ty(module.getContext()), bytes));
  };
  Constant *contents =
      ConstantStruct::getAnon({zeros(zones.left), global.getInitializer(),
                               zeros(zones.padded - definedBytes(global) + zones.right)},
                              true);
  auto *storage =
      new GlobalVariable(module, contents->getType(), global.isConstant(),
                         GlobalValue::PrivateLinkage, contents, "rezzan.storage", &global);
  storage->setAlignment(align);
  storage->copyMetadata(&global, zones.left);
  auto *alias = GlobalAlias::create(global.getValueType(), 0, global.getLinkage(), "",
                                    fieldOf(storage, 1), &module);
  alias->setVisibility(global.getVisibility());
  alias->setDSOLocal(global.isDSOLocal());
  alias->takeName(&global);
  global.replaceAllUsesWith(alias);
  global.eraseFromParent();
  return storage;
}

// Returns the global's struct rezzan_global.
GlobalVariable *guard(GlobalVariable &global, const GlobalMark &mark) {
  Module &module = *global.getParent();
  uint64_t bytes = definedBytes(global);
  Align align = std::max(module.getDataLayout().getPreferredAlign(&global), Align(REZZAN_WORD));
  Redzones zones = isShortLiteral(global)
                       ? redzonesForLiteral(bytes)
                       : redzonesForGlobal(bytes, holdsArray(global.getValueType()));
  zones.left = alignTo(zones.left, align);
  GlobalVariable *storage = enclose(global, zones, align);

  Type *word = Type::getInt64Ty(module.getContext()), *half = Type::getInt32Ty(module.getContext());
  auto *type = StructType::get(word, word, half, half, half, half);
  GlobalVariable *record = newRecord(module, type, REZZAN_GLOBALS_SECTION);
  record->setInitializer(ConstantStruct::get(
      type, ConstantInt::get(word, bytes), offsetTo(storage, record, 1),
      offsetTo(privateString(module, mark.name + '\0' + mark.location), record, 2),
      ConstantInt::get(half, zones.left), ConstantInt::get(half, zones.right),
      ConstantInt::get(half, (mark.flags & REZZAN_BYTE_PRECISE) != 0)));
  return record;
}

Constant *linkGuard(Module &module, StringRef name) {
  auto *symbol =
      cast<GlobalVariable>(module.getOrInsertGlobal(name, Type::getInt8Ty(module.getContext())));
  symbol->setVisibility(GlobalValue::HiddenVisibility);
  return symbol;
}

}  // namespace

void guardGlobals(Module &module) {
  std::vector<std::pair<GlobalVariable *, GlobalMark>> chosen;
  for (GlobalVariable &global : module.globals())
    if (auto mark = takeMark(global); mark && needsGuard(global))
      chosen.emplace_back(&global, *mark);
  std::vector<GlobalValue *> records;
  records.reserve(chosen.size());
  for (auto &[global, mark] : chosen) records.push_back(guard(*global, mark));
  if (!records.empty()) appendToUsed(module, records);
}

void addUnit(Module &module, Flags flags) {
  if (module.getFunction("__asan_poison_cxx_array_cookie")) flags |= REZZAN_GUARDS_COOKIES;
  auto deletesArrays = [](const Function &function) {
    return hasPrefix(function.getName(), REZZAN_ARRAY_DELETE_PREFIX);
  };
  if (flags & REZZAN_UNCHECKED && any_of(module, deletesArrays)) flags |= REZZAN_PLAIN_COOKIES;
  Type *half = Type::getInt32Ty(module.getContext());
  auto *type = StructType::get(half, half);
  GlobalVariable *unit = newRecord(module, type, REZZAN_UNITS_SECTION);
  Constant *symbol = linkGuard(module, flags & REZZAN_AT_LINK ? kPendingGuard : REZZAN_LINK_GUARD);
  unit->setInitializer(
      ConstantStruct::get(type, offsetTo(symbol, unit, 0), ConstantInt::get(half, flags)));
  appendToUsed(module, {unit});
}

void settlePendingUnits(Module &module) {
  GlobalVariable *pending = module.getNamedGlobal(kPendingGuard);
  if (!pending) return;
  pending->replaceAllUsesWith(linkGuard(module, REZZAN_LINK_GUARD));
  pending->eraseFromParent();
}

}  // namespace rezzan
