#include "plan.h"

#include <map>

#include "address.h"
#include "alignment.h"
#include "emit.h"
#include "flow.h"
#include "rezzan_abi.h"

using namespace llvm;

namespace rezzan {
namespace {

// Data flow takes a bit for each access and block.
constexpr size_t kMaxFlowBits = size_t{1} << 30;
// These keep the work for each access constant.
constexpr size_t kMaxRelatives = 256, kMaxMembers = 16;
constexpr int64_t kMaxOffset = int64_t{1} << 40, kNearBytes = 256;

// The bytes of an access. Those of one family lie at constant distances from each other.
struct Span {
  unsigned family;
  int64_t begin, end;
  // A word's valid bytes are its first ones, so an access also vouches for those before it there.
  int64_t validFrom;
};

std::vector<Span> spansOf(ArrayRef<Access> accesses) {
  std::map<Address::Terms, unsigned> families;
  std::vector<Span> spans;
  for (const Access &access : accesses) {
    Address address = addressOf(access.pointer(), layoutOf(*access.instruction));
    auto begin = static_cast<int64_t>(address.offset);
    if (begin < -kMaxOffset || begin > kMaxOffset) {
      address = {access.pointer(), {}};
      begin = 0;
    }
    sort(address.terms);
    address.terms.emplace_back(address.base, 0);
    unsigned family = families.try_emplace(address.terms, families.size()).first->second;
    spans.push_back({family, begin, begin + static_cast<int64_t>(access.bytes),
                     begin - placeInWord(access).value_or(0)});
  }
  return spans;
}

// What earlier checks say about an access.
enum class Cover { None, Near, Whole };

// Valid bytes on both sides vouch for those between, if no token fits there.
Cover coverOf(const Span &span, ArrayRef<unsigned> relatives, ArrayRef<Span> spans,
              const BitVector &valid) {
  int64_t validUpTo = -2 * kMaxOffset, validFrom = 2 * kMaxOffset;
  bool isNear = false;
  for (unsigned index : relatives) {
    if (!valid[index]) continue;
    const Span &other = spans[index];
    if (other.validFrom <= span.begin) validUpTo = std::max(validUpTo, other.end);
    if (other.end >= span.end) validFrom = std::min(validFrom, other.validFrom);
    isNear |= std::abs(other.begin - span.begin) <= kNearBytes;
  }
  if (validFrom < validUpTo + REZZAN_WORD) return Cover::Whole;
  return isNear ? Cover::Near : Cover::None;
}

// The members of `family` that are closest to `index` in the function.
ArrayRef<unsigned> relativesOf(unsigned index, ArrayRef<unsigned> family) {
  size_t position = lower_bound(family, index) - family.begin();
  return family.drop_front(position - std::min(position, kMaxRelatives))
      .take_front(2 * kMaxRelatives);
}

// Whether memory that was valid before `instruction` may hold tokens after it.
bool mayAddTokens(const Instruction &instruction, const Scopes &scopes) {
  if (isToolCode(instruction)) return false;
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return scopes.coveringEnds.contains(intrinsic) || is_contained(scopes.reentries, intrinsic) ||
           intrinsic->getIntrinsicID() == Intrinsic::stackrestore;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return !call->onlyReadsMemory() && !call->hasFnAttr(Attribute::NoFree);
  return instruction.isAtomic();
}

using IndexOf = DenseMap<const Instruction *, SmallVector<unsigned, 2>>;

std::vector<Cover> findCovers(Function &function, ArrayRef<Span> spans, const IndexOf &indexOf,
                              const Scopes &scopes) {
  std::vector<Cover> covers(spans.size(), Cover::None);
  if (spans.size() * function.size() > kMaxFlowBits) return covers;
  DenseMap<unsigned, SmallVector<unsigned>> families;
  for (unsigned index = 0; index < spans.size(); index++)
    families[spans[index].family].push_back(index);
  auto step = [&](Instruction &instruction, BitVector &valid) {
    for (unsigned index : indexOf.lookup(&instruction)) valid.set(index);
    if (mayAddTokens(instruction, scopes)) valid.reset();
  };
  auto visit = [&](Instruction &instruction, const BitVector &valid) {
    for (unsigned index : indexOf.lookup(&instruction))
      covers[index] =
          coverOf(spans[index], relativesOf(index, families[spans[index].family]), spans, valid);
  };
  followFacts(function, spans.size(), Paths::All, step, visit);
  return covers;
}

// Every word is looked at, because the program may poison a single one. Only a wide access takes
// longer steps, in which no redzone fits.
void chooseProbes(Check &check) {
  const Check::Member *last = &check.members.front();
  auto endOf = [](const Check::Member &member) {
    return member.offset + static_cast<int64_t>(member.access.bytes);
  };
  int64_t begin = 0, step = REZZAN_MIN_REDZONE;
  for (const Check::Member &member : check.members) {
    begin = std::min(begin, member.offset);
    if (endOf(member) > endOf(*last)) last = &member;
    if (member.access.bytes < REZZAN_MIN_REDZONE) step = REZZAN_WORD;
    if (std::optional<unsigned> place = placeInWord(member.access); place && !check.place)
      check.place = (*place - member.offset) & (REZZAN_WORD - 1);
  }
  int64_t lastByte = endOf(*last) - 1;
  for (int64_t byte = begin; byte <= lastByte; byte += step) check.probes.push_back(byte);
  auto wordOf = [&](int64_t byte) { return (*check.place + byte) | (REZZAN_WORD - 1); };
  int64_t probed = check.probes.back();
  bool isLastProbed = check.place ? wordOf(probed) == wordOf(lastByte)
                                  : probed >= last->offset && staysInOneWord(last->access);
  if (!isLastProbed && probed != lastByte) check.probes.push_back(lastByte);
}

// A check that later accesses may still join.
struct Open {
  size_t check;
  int64_t origin, begin, end;
};

class Merger {
 public:
  void add(const Access &access, const Span &span, Cover cover) {
    bool canMerge = canBeOvertaken(*access.instruction) && access.bytes <= kMaxInlineBytes;
    if (canMerge && join(access, span)) return;
    if (canMerge) open_[span.family].push_back({checks_.size(), span.begin, span.begin, span.end});
    // Next to valid memory, the pointer is no wild one.
    bool needsTouch = access.isWrite && (cover == Cover::None || !canMerge);
    checks_.push_back({{{access, 0}}, {}, std::nullopt, needsTouch});
  }

  void close() { open_.clear(); }

  std::vector<Check> take() { return std::move(checks_); }

 private:
  bool join(const Access &access, const Span &span) {
    for (Open &open : MutableArrayRef<Open>(open_[span.family]).take_back(kMaxMembers)) {
      Check &check = checks_[open.check];
      if (span.begin >= open.end + REZZAN_WORD || span.end + REZZAN_WORD <= open.begin ||
          check.members.size() == kMaxMembers)
        continue;
      check.members.push_back({access, span.begin - open.origin});
      open.begin = std::min(open.begin, span.begin);
      open.end = std::max(open.end, span.end);
      return true;
    }
    return false;
  }

  std::vector<Check> checks_;
  std::map<unsigned, SmallVector<Open, 2>> open_;
};

}  // namespace

bool canBeOvertaken(const Instruction &instruction) {
  if (isToolCode(instruction)) return true;
  if (instruction.isVolatile() || instruction.isAtomic() || isa<AllocaInst>(instruction))
    return false;
  const auto *call = dyn_cast<CallBase>(&instruction);
  return !call || isa<DbgInfoIntrinsic, MemIntrinsic>(call) ||
         (isa<IntrinsicInst>(call) && !call->mayHaveSideEffects());
}

std::vector<Check> planChecks(Function &function, ArrayRef<Access> accesses, const Scopes &scopes) {
  if (accesses.empty()) return {};
  std::vector<Span> spans = spansOf(accesses);
  IndexOf indexOf;
  for (unsigned index = 0; index < accesses.size(); index++)
    indexOf[accesses[index].instruction].push_back(index);
  std::vector<Cover> covers = findCovers(function, spans, indexOf, scopes);
  Merger merger;
  for (BasicBlock &block : function) {
    for (Instruction &instruction : block) {
      for (unsigned index : indexOf.lookup(&instruction))
        if (covers[index] != Cover::Whole) merger.add(accesses[index], spans[index], covers[index]);
      if (instruction.isTerminator() || !canBeOvertaken(instruction)) merger.close();
    }
  }
  std::vector<Check> checks = merger.take();
  for (Check &check : checks)
    if (check.members.front().access.bytes <= kMaxInlineBytes) chooseProbes(check);
  return checks;
}

Check checkOfLane(const Access &lane) {
  Check check{{{lane, 0}}, {0}, std::nullopt};
  if (lane.bytes > 1) check.probes.push_back(static_cast<int64_t>(lane.bytes) - 1);
  return check;
}

}  // namespace rezzan
