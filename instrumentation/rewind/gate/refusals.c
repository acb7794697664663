#include "rewind/gate/refusals.h"

#include <errno.h>

#include "base/bytes.h"
#include "base/text.h"
#include "rewind/gate/table.h"
#include "rewind/run/run.h"
#include "vfs/vfs.h"

enum { MOST_REFUSALS = 64 };

// They do not depend on the input, so they outlast a run.
static uint64_t refusals[MOST_REFUSALS];
static size_t refusal_count;

// No sandbox would explain the rest, such as a limit of ours.
static bool could_be_forbidden(void) {
  switch (run.reason) {
    case WHY_CALL:
    case WHY_DEVICE:
    case WHY_EXEC:
    case WHY_PROCESS:
    case WHY_SELF_VIEW:
    case WHY_SETTING:
    case WHY_THREAD: return true;
    default: return false;
  }
}

static bool is_refused(long number) {
  uint64_t refusal = bytes_hash(run.phrase, string_length(run.phrase)) + number;
  for (size_t i = 0; i < refusal_count; i++)
    if (refusals[i] == refusal) return true;
  if (vfs_has_read_input() || refusal_count == MOST_REFUSALS) return false;
  refusals[refusal_count++] = refusal;
  struct peer_observations *seen = &run.seen->peer;
  seen->refused_call = (int32_t)number;
  text_format(seen->refusal, sizeof seen->refusal, "%s", run.phrase);
  return true;
}

long refusals_answer(const struct call *call) {
  if (!run.has_peer || run.phase == PHASE_SET_UP || !could_be_forbidden() ||
      !is_refused(call->number))
    return CALL_BAIL;
  const struct call_rule *rule = call_rule(call->number);
  return rule->handler || rule->is_in_vfs || rule->phrase ? -EPERM : -ENOSYS;
}
