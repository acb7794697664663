#include "marks.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>

#include "alignment.h"
#include "emit.h"

using namespace llvm;

namespace rezzan {
namespace {

constexpr StringLiteral kMark = "rezzan";
constexpr StringLiteral kName = "rezzan-name";
constexpr StringLiteral kLocation = "rezzan-location";

Flags parse(Attribute mark) {
  Flags flags = 0;
  mark.getValueAsString().getAsInteger(10, flags);
  return flags;
}

bool isAllocator(StringRef name) {
  static constexpr StringRef kNames[] = {"malloc", "calloc", "aligned_alloc", "memalign", "valloc"};
  return is_contained(kNames, name);
}

bool isHeapFunction(StringRef name) {
  static constexpr StringRef kOperators[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
  return isAllocator(name) || name == "free" || name == "realloc" ||
         is_contained(kOperators, name.take_front(4));
}

// The optimizer removes a block that it sees all of, and every error in the block's use with it.
void keepBlocks(Function &heapFunction) {
  heapFunction.addFnAttr(Attribute::NoBuiltin);
  if (isAllocator(heapFunction.getName())) heapFunction.addFnAttr(Attribute::NoFree);
  for (User *user : heapFunction.users())
    if (auto *call = dyn_cast<CallBase>(user)) call->removeFnAttr(Attribute::Builtin);
}

// A reference counts as readable for the whole call, although its object may be freed meanwhile.
// Not every transformation that reads ahead on that promise looks for ASan's attribute.
template <class FunctionOrCall>
void withdrawPromises(FunctionOrCall &subject) {
  for (auto promise : {Attribute::Dereferenceable, Attribute::DereferenceableOrNull}) {
    subject.removeRetAttr(promise);
    for (unsigned i = 0; i < subject.arg_size(); i++) subject.removeParamAttr(i, promise);
  }
}

void markFunction(Function &function, Flags flags) {
  withdrawPromises(function);
  if (function.isDeclaration() || function.hasFnAttribute(Attribute::Naked) ||
      function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation)) {
    function.removeFnAttr(Attribute::SanitizeAddress);
    return;
  }
  if (!function.hasFnAttribute(Attribute::SanitizeAddress)) flags |= REZZAN_UNCHECKED;
  function.addFnAttr(kMark, std::to_string(flags));
  for (Instruction &instruction : instructions(function)) {
    if (auto *call = dyn_cast<CallBase>(&instruction)) withdrawPromises(*call);
    noteAlignment(instruction);
  }
}

// Fills in what the front end has left out.
void describe(const GlobalVariable &global, release::GlobalNote &note) {
  SmallVector<DIGlobalVariableExpression *, 1> entries;
  global.getDebugInfo(entries);
  const DIGlobalVariable *source = entries.empty() ? nullptr : entries.front()->getVariable();
  if (note.location.empty())
    note.location = source ? (source->getFilename() + ":" + Twine(source->getLine())).str()
                           : global.getParent()->getSourceFileName();
  if (!note.name.empty()) return;
  if (hasPrefix(global.getName(), ".str"))
    note.name = "<string literal>";
  else if (source && !source->getName().empty() && !hasPrefix(global.getName(), "_Z"))
    note.name = source->getName();
  else
    note.name = demangle(global.getName().str());
}

// Drops the entries of a list such as llvm.used or llvm.global_ctors that mention `function`.
void removeFromList(Module &module, StringRef name, const Function *function) {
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

// With this flag, ASan's pass would warn about bitcode that is compiled once more.
void removeAsanFlag(Module &module) {
  NamedMDNode *list = module.getModuleFlagsMetadata();
  if (!list) return;
  SmallVector<MDNode *> flags(list->operands());
  list->clearOperands();
  for (MDNode *flag : flags)
    if (cast<MDString>(flag->getOperand(1))->getString() != "nosanitize_address")
      list->addOperand(flag);
}

}  // namespace

void markModule(Module &module, Flags flags) {
  auto notes = release::takeGlobalNotes(module);
  for (Function &function : module) {
    markFunction(function, flags);
    if (function.isDeclaration() && isHeapFunction(function.getName())) keepBlocks(function);
  }
  if (flags & (REZZAN_UNCHECKED | REZZAN_NO_GLOBALS)) return;
  for (GlobalVariable &global : module.globals()) {
    release::GlobalNote note = notes.lookup(&global);
    if (global.isDeclaration() || hasPrefix(global.getName(), "llvm.") || note.isExcluded) continue;
    describe(global, note);
    global.addAttribute(kMark, std::to_string(flags));
    global.addAttribute(kName, note.name);
    global.addAttribute(kLocation, note.location);
  }
}

void hideFromAsan(Module &module) {
  for (Function &function : module) function.removeFnAttr(Attribute::SanitizeAddress);
}

void removeTracesOfAsan(Module &module) {
  removeAsanFlag(module);
  Function *constructor = module.getFunction("asan.module_ctor");
  if (!constructor) return;
  removeFromList(module, "llvm.global_ctors", constructor);
  removeFromList(module, "llvm.used", constructor);
  constructor->removeDeadConstantUsers();
  if (constructor->use_empty()) constructor->eraseFromParent();
}

void restrainOptimizer(Module &module) {
  for (Function &function : module)
    if (function.hasFnAttribute(kMark) &&
        !(parse(function.getFnAttribute(kMark)) & REZZAN_UNCHECKED))
      function.addFnAttr(Attribute::SanitizeAddress);
}

std::optional<Flags> takeMark(Function &function) {
  if (function.isDeclarationForLinker() || !function.hasFnAttribute(kMark)) return std::nullopt;
  Flags flags = parse(function.getFnAttribute(kMark));
  function.removeFnAttr(kMark);
  return flags;
}

std::optional<GlobalMark> takeMark(GlobalVariable &global) {
  if (!global.hasAttribute(kMark)) return std::nullopt;
  GlobalMark mark{parse(global.getAttribute(kMark)),
                  global.getAttribute(kName).getValueAsString().str(),
                  global.getAttribute(kLocation).getValueAsString().str()};
  for (StringRef key : {kMark, kName, kLocation})
    global.setAttributes(global.getAttributes().removeAttribute(global.getContext(), key));
  return mark;
}

}  // namespace rezzan
