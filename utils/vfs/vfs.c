// The dispatcher, and the life of a run.

#include "vfs.h"

#include "base/bytes.h"
#include "calls/calls.h"
#include "files/backing.h"
#include "files/export.h"
#include "files/file.h"
#include "files/inherit.h"
#include "files/live.h"
#include "files/lock.h"
#include "files/mapping.h"
#include "files/outside.h"
#include "files/wait.h"
#include "net/peer.h"
#include "net/probe.h"
#include "net/script.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/leftover.h"
#include "tree/path.h"
#include "tree/profile.h"
#include "tree/revalidate.h"

#define FILES(name, traits) [SYS_##name] = sys_##name,
static call_handler *const handlers[] = {
#include "base/calls.inc"
};

bool vfs_handles(long syscall_number) {
  return (unsigned long)syscall_number < COUNT_OF(handlers) && handlers[syscall_number];
}

void vfs_set_wait(struct call_wait *wait) { thread_wait = wait; }

static long end_wait(const struct call *call) {
  (void)call;
  wait_end();
  return 0;
}

void vfs_end_wait(void) { outcome_of(end_wait, NULL); }

long vfs_call(const struct call *call) {
  call_handler *handler = handlers[call->number];
  return network_is_isolated ? peer_follow_call(handler, call) : outcome_of(handler, call);
}

static long take_turn(const struct call *call) {
  return peer_take_turn(call->arg[0], call->arg[1]);
}

long vfs_idle(int64_t next_deadline, bool is_sleeping) {
  return outcome_of(take_turn, &(struct call){.arg = {next_deadline, is_sleeping}});
}

long vfs_follow_fork(void) { return outcome_of(peer_follow_fork, NULL); }

long vfs_descriptor_to_map(int fd, int protection, int flags) {
  return outcome_of(mapping_descriptor, &(struct call){.arg = {fd, protection, flags}});
}

void vfs_set_descriptor_limit(uint64_t limit) { descriptors.limit = limit; }

// The kernel's limit stays as it was, and still binds the files that back mappings.
void vfs_set_file_size_limit(uint64_t limit) {
  identity.file_size_limit = min_size(limit, real_identity.file_size_limit);
}

void vfs_set_credentials(const struct vfs_credentials *credentials) {
  access_set_credentials(credentials);
}

void vfs_set_pid(int pid) {
  identity.process = pid;
  tree.is_changed = true;
}

// Lookups are remembered for the tree as it is when a phase begins.
static void enter(enum vfs_phase phase) {
  CHECK(phase == vfs_phase + 1, "the phases of the VFS come in order");
  vfs_phase = phase;
  tree.is_changed = false;
  path_forget();
}

static const char *problem_of(call_handler *step) {
  return outcome_of(step, NULL) ? vfs_bail_reason() : NULL;
}

static long pass_fork(const struct call *unused) {
  (void)unused;
  entry_pass_fork();
  inherit_pass_fork();
  descriptor_table_pass_fork();
  return 0;
}

const char *vfs_pass_fork(void) {
  const char *problem = problem_of(pass_fork);
  enter(VFS_START_UP);
  return problem;
}

// Memory comes last, since the other parts may allocate.
static long checkpoint(const struct call *unused) {
  (void)unused;
  access_checkpoint();
  inode_checkpoint();
  entry_checkpoint();
  disk_checkpoint();
  live_checkpoint();
  backing_checkpoint();
  descriptor_table_checkpoint();
  memory_checkpoint();
  enter(VFS_RUN);
  return 0;
}

const char *vfs_checkpoint(void) { return problem_of(checkpoint); }

void vfs_begin_run(const uint8_t *input, size_t input_bytes) {
  has_read_input = false;
  script_begin_run(input, input_bytes);
  inode_begin_run(input, network_is_isolated ? 0 : input_bytes);
}

long vfs_finish_run(void) { return outcome_of(leftover_check, NULL); }

void vfs_commit(void) {
  outside_commit();
  export_commit();
}

// Memory comes after the backings, whose saved bytes it holds, and before the cache may be flushed.
void vfs_rewind(void) {
  access_rewind();
  live_rewind();
  backing_rewind();
  descriptor_table_rewind();
  memory_rewind();
  tree.is_changed = false;
  revalidate_end_run();
}

bool vfs_may_be_stale(void) { return revalidate_is_urgent(); }

struct vfs_changes vfs_revalidate(void) {
  probe_forget_addresses();
  struct vfs_changes changes = revalidate_cache();
  changes.checkpoint_is_stale |= lock_is_contested();
  return changes;
}

void vfs_describe(struct control_observations *observations) {
  profile_attach(observations);
  revalidate_take_news();
  peer_attach(&observations->peer);
  if (has_used_sockets) observations->uses_sockets = true;
}
