// A redzone is written where the scope of a neighbour starts, so a call pays only for the variables
// that it reaches. A return erases what was written on every path, and looks for the rest.

#include "frame.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "frame_memory.h"

using namespace llvm;

namespace rezzan {
namespace {

using Points = SmallVector<Instruction *, 2>;

// A zone that would be written in more places is written once, at the entry.
constexpr size_t kMaxPlaces = 32;

class Timeline {
 public:
  Timeline(const FrameLayout &layout, const FrameMemory &memory, const Scopes &scopes)
      : layout_(layout), memory_(memory), dominators_(*memory.body()->getFunction()) {
    for (const FrameLayout::Variable &variable : layout.variables) {
      scopes_.push_back(scopes.of(*variable.original));
      if (scopes_.back().starts.empty()) scopes_.back().starts.push_back(memory.body());
    }
    for (size_t zone = 0; zone < layout.zones.size(); zone++) writes_.push_back(placesOf(zone));
  }

  void insertWrites() const {
    for (size_t i = 0; i < scopes_.size(); i++) insertScope(layout_.variables[i], scopes_[i]);
    for (size_t zone = 0; zone < writes_.size(); zone++) {
      for (Instruction *point : writes_[zone]) {
        Builder builder(point);
        memory_.writeZone(builder, zone);
      }
    }
  }

  void insertErasures(ArrayRef<Instruction *> returns) const {
    // Erasing splits blocks, so the dominators are asked first.
    std::vector<Erasure> erasures;
    for (Instruction *point : returns) {
      for (size_t i = 0; i < scopes_.size(); i++)
        if (!scopes_[i].ends.empty() && layout_.variables[i].bytes)
          erasures.push_back({point, i, false, isPast(scopes_[i].starts, point)});
      for (size_t zone = 0; zone < writes_.size(); zone++)
        erasures.push_back({point, zone, true, isPast(writes_[zone], point)});
    }
    for (const Erasure &erasure : erasures) erase(erasure);
  }

 private:
  struct Erasure {
    Instruction *point;
    size_t index;
    bool isZone;  // Otherwise a variable.
    bool isCertain;
  };

  bool isPast(ArrayRef<Instruction *> places, Instruction *point) const {
    return any_of(places, [&](Instruction *place) {
      return place == point || dominators_.dominates(place, point);
    });
  }

  // Every variable needs zone 0, through which a report finds the frame.
  Points placesOf(size_t zone) const {
    size_t first = zone ? zone - 1 : 0;
    Points starts, places;
    for (const Scope &scope : ArrayRef<Scope>(scopes_).drop_front(first).take_front(zone ? 2 : -1))
      append_range(starts, scope.starts);
    if (starts.size() > kMaxPlaces || is_contained(starts, memory_.body())) return {memory_.body()};
    for (Instruction *start : starts) {
      auto comesFirst = [&](Instruction *other) {
        return other != start && dominators_.dominates(other, start);
      };
      if (none_of(starts, comesFirst)) places.push_back(start);
    }
    return places;
  }

  void insertScope(const FrameLayout::Variable &variable, const Scope &scope) const {
    for (Instruction *start : scope.starts) {
      Builder builder(start);
      if (!scope.ends.empty()) memory_.uncoverVariable(builder, variable);
      memory_.padVariable(builder, variable);
    }
    if (scope.ends.empty()) return;
    for (Instruction *end : scope.ends) {
      Builder builder(end);
      memory_.coverVariable(builder, variable);
    }
    for (Instruction *call : scope.reentries) {
      Builder builder(after(*call), *call);
      memory_.reviveVariable(builder, variable);
    }
  }

  static Instruction *after(Instruction &call) {
    auto *invoke = dyn_cast<InvokeInst>(&call);
    return invoke ? &*invoke->getNormalDest()->getFirstInsertionPt() : call.getNextNode();
  }

  // The last word is the one that unchecked code is least likely to have overwritten.
  uint64_t endOf(const Erasure &erasure) const {
    if (erasure.isZone)
      return layout_.zones[erasure.index].offset + layout_.zones[erasure.index].bytes;
    return layout_.zones[erasure.index + 1].offset;
  }

  void erase(const Erasure &erasure) const {
    Instruction *point = erasure.point;
    if (!erasure.isCertain) {
      Builder test(point);
      point = SplitBlockAndInsertIfThen(memory_.isMarkedBefore(test, endOf(erasure)), point, false);
    }
    Builder builder(point);
    if (erasure.isZone)
      memory_.eraseZone(builder, erasure.index);
    else
      memory_.uncoverVariable(builder, layout_.variables[erasure.index]);
  }

  const FrameLayout &layout_;
  const FrameMemory &memory_;
  DominatorTree dominators_;
  std::vector<Scope> scopes_;   // Of each variable.
  std::vector<Points> writes_;  // Of each zone.
};

}  // namespace

void guardInFrame(ArrayRef<AllocaInst *> variables, const Scopes &scopes, Flags flags) {
  SmallVector<Instruction *> returns = returnPoints(*variables.front()->getFunction());
  FrameLayout layout(variables, flags);
  FrameMemory memory(layout, flags);
  Timeline timeline(layout, memory, scopes);
  timeline.insertWrites();
  timeline.insertErasures(returns);
  for (Instruction *point : returns) memory.leave(point);
  memory.replaceVariables();
}

}  // namespace rezzan
