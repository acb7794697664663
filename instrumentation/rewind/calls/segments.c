#include "rewind/calls/segments.h"

#include <sys/shm.h>

#include "base/syscall.h"
#include "rewind/run/run.h"

// The process's. They only change before the snapshot.
static struct {
  int id;
  struct range range;
} attached[16];
static size_t count;

static long bail(void) { return run_bail(WHY_OUTSIDE, "uses System V shared memory"); }

static bool is_engines(int id, struct shmid_ds *segment) {
  return raw_syscall(SYS_shmctl, id, IPC_STAT, segment) == 0 && segment->shm_cpid == run.engine_pid;
}

long segments_attach(const struct call *call) {
  struct shmid_ds segment = {0};
  int id = (int)call->arg[0];
  if (run_has_snapshot() || count == COUNT_OF(attached) || !is_engines(id, &segment)) return bail();
  uintptr_t start = call_pass(call);
  if (syscall_failed((long)start)) return (long)start;
  attached[count].id = id;
  attached[count++].range = (struct range){start, start + round_up(segment.shm_segsz, PAGE_BYTES)};
  return (long)start;
}

long segments_detach(const struct call *call) {
  if (run_has_snapshot()) return bail();
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (attached[i].range.start != (uintptr_t)call->arg[0]) attached[kept++] = attached[i];
  count = kept;
  return call_pass(call);
}

long segments_control(const struct call *call) {
  struct shmid_ds segment = {0};
  bool is_query = (int)call->arg[1] == IPC_STAT && is_engines((int)call->arg[0], &segment);
  return is_query ? call_pass(call) : bail();
}

struct range segments_find(int id) {
  for (size_t i = count; i-- > 0;)
    if (attached[i].id == id) return attached[i].range;
  return (struct range){0, 0};
}
