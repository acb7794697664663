// Everything that differs between the releases of LLVM, from 14 to 22. No other file asks for the
// version. Several of these changes break no build and only make checks or names go missing, so
// each has a test in test/sanitizer/test_llvm_release.py.
#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#if LLVM_VERSION_MAJOR < 17
#include <llvm/ADT/Triple.h>
#else
#include <llvm/TargetParser/Triple.h>
#endif

#include <optional>

namespace rezzan::release {

inline llvm::PointerType *pointerTo(llvm::Type *type) {
#if LLVM_VERSION_MAJOR < 17
  return type->getPointerTo();
#else
  return llvm::PointerType::getUnqual(type->getContext());
#endif
}

// Whether `pointer` may be a byte pointer that was cast. Opaque pointers leave no trace of a cast,
// so there only a step through some other type speaks against one.
inline bool mayBeCastFromBytes(const llvm::Value *pointer) {
#if LLVM_VERSION_MAJOR < 15
  const auto *cast = llvm::dyn_cast<llvm::BitCastOperator>(pointer);
  return cast && cast->getSrcTy() == llvm::Type::getInt8PtrTy(pointer->getContext());
#else
  const auto *step = llvm::dyn_cast<llvm::GEPOperator>(pointer);
  return !step || step->getResultElementType()->isIntegerTy(8);
#endif
}

inline llvm::Value *stackPointer(llvm::IRBuilder<> &builder) {
#if LLVM_VERSION_MAJOR < 18
  return builder.CreateIntrinsic(llvm::Intrinsic::stacksave, {}, {});
#else
  return builder.CreateStackSave();
#endif
}

inline void requireUnwindTable(llvm::Function &function) {
#if LLVM_VERSION_MAJOR < 15
  function.setHasUWTable();
#else
  function.setUWTableKind(llvm::UWTableKind::Async);
#endif
}

// The attributes that limit which memory a function touches.
inline constexpr llvm::Attribute::AttrKind kMemoryEffects[] = {
#if LLVM_VERSION_MAJOR < 16
    llvm::Attribute::ReadNone, llvm::Attribute::ReadOnly, llvm::Attribute::WriteOnly,
    llvm::Attribute::ArgMemOnly, llvm::Attribute::InaccessibleMemOrArgMemOnly
#else
    llvm::Attribute::Memory
#endif
};

// The pointer of a lifetime marker.
inline llvm::Value *markedPointer(const llvm::IntrinsicInst &marker) {
  return marker.getArgOperand(LLVM_VERSION_MAJOR < 22 ? 1 : 0);
}

// The mask of a masked access whose pointer is operand `pointer`. An alignment used to lie between.
inline llvm::Value *maskOf(const llvm::IntrinsicInst &access, unsigned pointer) {
  return access.getArgOperand(pointer + (LLVM_VERSION_MAJOR < 22 ? 2 : 1));
}

// The source variable that lives in `memory`, if the debug information tells. A note that is
// neither of these describes some pointer to the variable.
inline const llvm::DILocalVariable *variableIn(llvm::AllocaInst &memory) {
#if LLVM_VERSION_MAJOR < 19
  llvm::SmallVector<llvm::DbgVariableIntrinsic *> notes;
  llvm::findDbgUsers(notes, &memory);
#elif LLVM_VERSION_MAJOR < 22
  llvm::SmallVector<llvm::DbgVariableIntrinsic *> intrinsics;
  llvm::SmallVector<llvm::DbgVariableRecord *> notes;
  llvm::findDbgUsers(intrinsics, &memory, &notes);
#else
  llvm::SmallVector<llvm::DbgVariableRecord *> notes;
  llvm::findDbgUsers(&memory, notes);
#endif
  for (const auto *note : notes) {
#if LLVM_VERSION_MAJOR >= 19
    if (note->isDbgAssign() && note->getAddress() == &memory) return note->getVariable();
#elif LLVM_VERSION_MAJOR >= 16
    const auto *assignment = llvm::dyn_cast<llvm::DbgAssignIntrinsic>(note);
    if (assignment && assignment->getAddress() == &memory) return note->getVariable();
#endif
    if (note->isAddressOfVariable() || note->getExpression()->startsWithDeref())
      return note->getVariable();
  }
  return nullptr;
}

// What the front end tells ASan about a global. Empty strings stand for unknown.
struct GlobalNote {
  bool isExcluded = false;
  std::string name, location;
};

inline llvm::DenseMap<const llvm::Value *, GlobalNote> takeGlobalNotes(llvm::Module &module) {
  llvm::DenseMap<const llvm::Value *, GlobalNote> notes;
#if LLVM_VERSION_MAJOR < 15
  llvm::NamedMDNode *records = module.getNamedMetadata("llvm.asan.globals");
  if (!records) return notes;
  auto integerAt = [](const llvm::MDNode *node, unsigned index) {
    return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(index))->getZExtValue();
  };
  // A record is {global, {file, line, column}, name, has dynamic initializer, is excluded}.
  for (const llvm::MDNode *record : records->operands()) {
    auto *global = llvm::mdconst::extract_or_null<llvm::Constant>(record->getOperand(0));
    if (!global) continue;
    GlobalNote &note = notes[global->stripPointerCasts()];
    note.isExcluded |= integerAt(record, 4) != 0;
    if (auto *name = llvm::dyn_cast_or_null<llvm::MDString>(record->getOperand(2)))
      note.name = name->getString();
    if (auto *place = llvm::dyn_cast_or_null<llvm::MDNode>(record->getOperand(1)))
      note.location = llvm::cast<llvm::MDString>(place->getOperand(0))->getString().str() + ":" +
                      std::to_string(integerAt(place, 1));
  }
  records->eraseFromParent();
#else
  for (const llvm::GlobalVariable &global : module.globals())
    if (global.hasSanitizerMetadata() && global.getSanitizerMetadata().NoAddress)
      notes[&global].isExcluded = true;
#endif
  return notes;
}

}  // namespace rezzan::release

// The pipeline's headers take long to compile, and only one file needs them.
#ifdef REZZAN_WITH_PIPELINE

#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR < 22
#include <llvm/Passes/PassPlugin.h>
#else
#include <llvm/Plugins/PassPlugin.h>
#endif
#if LLVM_VERSION_MAJOR < 15
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Transforms/IPO/PassManagerBuilder.h>
#endif

namespace rezzan::release {

template <void (*Work)(llvm::Module &)>
struct Pass : llvm::PassInfoMixin<Pass<Work>> {
  static llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &) {
    Work(module);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

// For an extension point. From 20 on, some of them also pass the phase of LTO.
template <void (*Work)(llvm::Module &)>
constexpr auto kAdd =
    [](llvm::ModulePassManager &passes, auto...) { passes.addPass(Pass<Work>()); };

// Runs `Work` in lld after the engine's coverage pass. Make one at the plugin's load, and show it
// each pass builder: 14 has the engine's pass under the legacy manager, which uses no builder.
template <void (*Work)(llvm::Module &)>
struct LastAtLink {
#if LLVM_VERSION_MAJOR < 15
  struct Legacy : llvm::ModulePass {
    static inline char id;
    Legacy() : ModulePass(id) {}
    llvm::StringRef getPassName() const override { return "ReZZan"; }
    bool runOnModule(llvm::Module &module) override {
      Work(module);
      return true;
    }
  };
  llvm::RegisterStandardPasses registration{
      llvm::PassManagerBuilder::EP_FullLinkTimeOptimizationLast,
      [](const llvm::PassManagerBuilder &, llvm::legacy::PassManagerBase &passes) {
        passes.add(new Legacy);
      }};
  void joinPipeline(llvm::PassBuilder &) const {}
#else
  void joinPipeline(llvm::PassBuilder &builder) const {
    builder.registerFullLinkTimeOptimizationEarlyEPCallback([&builder](auto &&...) {
      builder.registerFullLinkTimeOptimizationLastEPCallback(kAdd<Work>);
    });
  }
#endif
};

}  // namespace rezzan::release

#endif
