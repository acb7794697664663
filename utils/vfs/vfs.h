// In-process files, pipes and sockets for a worker.
//
// The VFS owns the target's descriptor table, working directory and umask. It answers a call as
// Linux would, or bails; it changes nothing outside the process until vfs_commit. It serves one
// thread and is never re-entered. It uses no libc and no vector registers. Its memory is its own
// globals and what host_map gives it, and the host rewinds neither.
//
//   vfs_start, calls of set-up, vfs_pass_fork, calls of start-up, vfs_checkpoint,
//   then for each run: vfs_begin_run, calls, [vfs_finish_run, vfs_commit], vfs_rewind
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/call.h"
#include "control.h"
#include "reasons.h"
#include "socket_input.h"

struct vfs_setup {
  // Absolute path of the input, whatever the disk holds there. NULL if no file is the input.
  const char *input_path;
  // Descriptor 0 is an open file of the input, at offset 0 when each run begins.
  bool input_is_stdin;
  // Real descriptors from this number up are the runtime's own, and the VFS keeps its own there.
  int first_private_fd;
  // The campaign's own folder, whose changes are never reported. May be NULL.
  const char *output_path;
  // A custom mutator may write files for each input.
  bool has_mutator;
  // When the stock server began and ended its set-up, in nanoseconds of the coarse real-time clock,
  // or 0. Set-up can create anew the files that were born in between.
  int64_t set_up_began, set_up_ended;
  // If not NULL or PEER_NONE, the input is this socket's peer, and no file holds it. It stays
  // valid.
  const struct peer_setting *peer;
  int dialogue_fd;  // If not 0: a real descriptor for what the peer and the target say.
  // If not NULL: vfs_commit writes the files created with this prefix to the disk. It stays valid.
  const char *exported_prefix;
  // If not NULL: a file created with this prefix leads to the real descriptor `log_fd`. It stays
  // valid.
  const char *log_prefix;
  int log_fd;
};

// Adopts the process's descriptors, working directory, umask and limits. Returns NULL, or why not.
const char *vfs_start(const struct vfs_setup *setup);

// The stock fork has been imitated. Until then the input is an empty file on standard input, or a
// free name, and other processes' locks are not seen. From then on the stock server shares every
// open file, and keeps the process's record locks. Returns NULL, or why it failed.
__attribute__((warn_unused_result)) const char *vfs_pass_fork(void);

// Makes the present state the one that vfs_rewind returns to. Until then, a call that depends on
// the input's bytes or size yields CALL_NEEDS_INPUT. Returns NULL, or why it failed.
__attribute__((warn_unused_result)) const char *vfs_checkpoint(void);

// The bytes are served in place. They stay valid until vfs_rewind and are never written.
void vfs_begin_run(const uint8_t *input, size_t input_bytes);

// Whether this run has looked at the input's bytes or size.
bool vfs_has_read_input(void);

// The target has exited. Returns 0, or CALL_BAIL if its effects on the disk have to be real.
long vfs_finish_run(void);

// The run counts: sends what start-up and it wrote to inherited descriptors.
void vfs_commit(void);

void vfs_rewind(void);

bool vfs_handles(long syscall_number);
long vfs_call(const struct call *call);

// Names the record of the thread whose calls follow. Those that cannot go on yield CALL_BLOCKED.
void vfs_set_wait(struct call_wait *wait);

// The thread's blocked call is over, or its thread has ended.
void vfs_end_wait(void);

enum {
  VFS_IDLE_NOTHING,  // Time passes, if anything has a deadline.
  VFS_IDLE_PATIENT,  // The same, but the run is not charged for it.
  VFS_IDLE_NEWS,     // Blocked calls may go on.
  VFS_IDLE_DONE,     // The run is over, with status 0.
};

// Every thread waits, so it is the peer's turn. `next_deadline` is the time until one wakes by
// itself, and `is_sleeping` says that this is a plain sleep. May also return a verdict.
long vfs_idle(int64_t next_deadline, bool is_sleeping);

// The target forks, and only one side goes on. Returns 0 or a verdict.
long vfs_follow_fork(void);

// For mmap of a descriptor. Returns a real descriptor, still the VFS's, that the kernel can map
// with the same arguments to the same effect; or a negated errno or a verdict.
long vfs_descriptor_to_map(int fd, int protection, int flags);

// Why the last call bailed: a code, and a phrase for users. Valid until the next call.
enum reason_code vfs_bail_code(void);
const char *vfs_bail_reason(void);

// Whether the last call needed the kernel.
bool vfs_reached_kernel(void);

struct vfs_credentials {
  uid_t user, real_user;  // The first of each pair is the file-system id.
  gid_t group, real_group;
  const gid_t *groups;  // Copied.
  size_t group_count;
  uint64_t capabilities;  // The effective ones.
};

// What the target believes of itself, while the real process stays as it is. Settings from before
// the checkpoint last, and a rewind undoes the others. The limits are the soft RLIMIT_NOFILE and
// RLIMIT_FSIZE.
void vfs_set_credentials(const struct vfs_credentials *credentials);
void vfs_set_pid(int pid);
void vfs_set_descriptor_limit(uint64_t limit);
void vfs_set_file_size_limit(uint64_t limit);

struct vfs_changes {
  bool checkpoint_is_stale;  // Calls before the checkpoint saw something that has changed.
  // A cached or missing file that no run has tried to write has changed; otherwise NULL.
  const char *read_only_path;
};

// Between runs: whether vfs_revalidate has to come before the next one. Makes no system call.
bool vfs_may_be_stale(void);

// Between runs: compares a share of the cache with the disk, and forgets what no longer holds.
struct vfs_changes vfs_revalidate(void);

// Between runs: fills `files`, `file_count` and `uses_sockets`. Cheap when there is nothing new.
// Call it after vfs_start too: files that made earlier checkpoints stale then stay out of this one.
void vfs_describe(struct control_observations *observations);
