#include "marks.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace rezzan {
namespace {

constexpr StringLiteral kMark = "rezzan";
constexpr StringLiteral kName = "rezzan-name";
constexpr StringLiteral kLocation = "rezzan-location";

StringRef spell(Precision precision) { return precision == Precision::Byte ? "byte" : "word"; }

Precision parse(Attribute mark) {
  return mark.getValueAsString() == spell(Precision::Byte) ? Precision::Byte : Precision::Word;
}

// Inlining would carry code across the line between checked and unchecked.
void keepApart(Function &unchecked) {
  if (unchecked.hasFnAttribute(Attribute::AlwaysInline)) return;
  unchecked.addFnAttr(Attribute::NoInline);
  for (Instruction &instruction : instructions(unchecked)) {
    auto *call = dyn_cast<CallBase>(&instruction);
    if (call && !isa<IntrinsicInst>(call) && !call->hasFnAttr(Attribute::AlwaysInline))
      call->addFnAttr(Attribute::NoInline);
  }
}

void markFunction(Function &function, Precision precision) {
  bool wanted = function.hasFnAttribute(Attribute::SanitizeAddress) &&
                !function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation) &&
                !function.hasFnAttribute(Attribute::Naked);
  function.removeFnAttr(Attribute::SanitizeAddress);
  if (function.isDeclaration()) return;
  if (wanted)
    function.addFnAttr(kMark, spell(precision));
  else
    keepApart(function);
}

uint64_t integerAt(const MDNode &node, unsigned index) {
  return mdconst::extract<ConstantInt>(node.getOperand(index))->getZExtValue();
}

// A record is {global, {file, line, column}, name, has dynamic initializer, is excluded}.
void applyRecord(const MDNode &record) {
  auto *value = mdconst::extract_or_null<Constant>(record.getOperand(0));
  auto *global = value ? dyn_cast<GlobalVariable>(value->stripPointerCasts()) : nullptr;
  if (!global) return;
  if (integerAt(record, 4)) {
    global->setAttributes(global->getAttributes().removeAttribute(global->getContext(), kMark));
    return;
  }
  if (auto *name = dyn_cast_or_null<MDString>(record.getOperand(2)))
    global->addAttribute(kName, name->getString());
  if (auto *place = dyn_cast_or_null<MDNode>(record.getOperand(1))) {
    StringRef file = cast<MDString>(place->getOperand(0))->getString();
    global->addAttribute(kLocation, (file + ":" + Twine(integerAt(*place, 1))).str());
  }
}

}  // namespace

void markModule(Module &module, Precision precision) {
  for (Function &function : module) markFunction(function, precision);
  for (GlobalVariable &global : module.globals())
    if (!global.isDeclaration() && !global.getName().startswith("llvm."))
      global.addAttribute(kMark, spell(precision));
  if (NamedMDNode *records = module.getNamedMetadata("llvm.asan.globals")) {
    for (const MDNode *record : records->operands()) applyRecord(*record);
    records->eraseFromParent();
  }
}

// Drops the entries of a list such as llvm.used or llvm.global_ctors that mention `function`.
static void removeFromList(Module &module, StringRef name, const Function *function) {
  GlobalVariable *list = module.getNamedGlobal(name);
  auto *entries = list ? dyn_cast<ConstantArray>(list->getInitializer()) : nullptr;
  if (!entries) return;
  SmallVector<Constant *> kept;
  for (Value *entry : entries->operand_values()) {
    Value *subject = isa<ConstantStruct>(entry) ? cast<User>(entry)->getOperand(1) : entry;
    if (subject->stripPointerCasts() != function) kept.push_back(cast<Constant>(entry));
  }
  if (!kept.empty()) {
    auto *type = ArrayType::get(entries->getType()->getElementType(), kept.size());
    auto *shorter =
        new GlobalVariable(module, type, false, list->getLinkage(), ConstantArray::get(type, kept));
    shorter->setSection(list->getSection());
    shorter->takeName(list);
  }
  list->eraseFromParent();
}

void removeAsanConstructor(Module &module) {
  Function *constructor = module.getFunction("asan.module_ctor");
  if (!constructor) return;
  removeFromList(module, "llvm.global_ctors", constructor);
  removeFromList(module, "llvm.used", constructor);
  constructor->removeDeadConstantUsers();
  if (constructor->use_empty()) constructor->eraseFromParent();
}

std::optional<Precision> takeMark(Function &function) {
  if (function.isDeclarationForLinker() || !function.hasFnAttribute(kMark)) return std::nullopt;
  Precision precision = parse(function.getFnAttribute(kMark));
  function.removeFnAttr(kMark);
  return precision;
}

std::optional<GlobalMark> takeMark(GlobalVariable &global) {
  if (!global.hasAttribute(kMark)) return std::nullopt;
  StringRef name = global.getAttribute(kName).getValueAsString();
  StringRef location = global.getAttribute(kLocation).getValueAsString();
  GlobalMark mark{parse(global.getAttribute(kMark)), (name.empty() ? global.getName() : name).str(),
                  location.empty() ? global.getParent()->getSourceFileName() : location.str()};
  for (StringRef key : {kMark, kName, kLocation})
    global.setAttributes(global.getAttributes().removeAttribute(global.getContext(), key));
  return mark;
}

}  // namespace rezzan
