// In-process files, pipes and sockets for a worker.
//
// The VFS owns the target's descriptor table, working directory and umask. It answers a call as
// Linux would, or bails; it changes nothing outside the process until vfs_commit. It serves one
// thread and is never re-entered. It uses no libc and no vector registers. Its memory is its own
// globals and what host_map gives it, and the host rewinds neither.
//
//   vfs_start, calls of the start-up code, vfs_checkpoint,
//   then for each run: vfs_begin_run, calls, [vfs_commit], vfs_rewind
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/call.h"
#include "control.h"
#include "reasons.h"

struct vfs_setup {
  // Absolute path of the input, whatever the disk holds there. NULL if no file is the input.
  const char *input_path;
  // Descriptor 0 is an open file of the input, at offset 0 when each run begins.
  bool input_is_stdin;
  // Real descriptors from this number up are the runtime's own, and the VFS keeps its own there.
  int first_private_fd;
  // The campaign's own folder, whose changes are never reported. May be NULL.
  const char *output_path;
};

// Adopts the process's descriptors, working directory, umask and limits. Returns NULL, or why not.
const char *vfs_start(const struct vfs_setup *setup);

// Makes the present state the one that vfs_rewind returns to. Until then, a call that observes the
// input, changes a file, or could give another result in another run yields CALL_NEEDS_INPUT.
void vfs_checkpoint(void);

// The bytes are served in place. They stay valid until vfs_rewind and are never written.
void vfs_begin_run(const uint8_t *input, size_t input_bytes);

// The run counts: sends what it wrote to inherited descriptors that lead out of the process.
void vfs_commit(void);

void vfs_rewind(void);

bool vfs_handles(long syscall_number);
long vfs_call(const struct call *call);

// Names the record of the thread whose calls follow. Those that cannot go on yield CALL_BLOCKED.
void vfs_set_wait(struct call_wait *wait);

// The thread's blocked call is over, or its thread has ended.
void vfs_end_wait(void);

// For mmap of a descriptor. Returns a real descriptor, still the VFS's, that the kernel can map
// with the same arguments to the same effect; or a negated errno or a verdict.
long vfs_descriptor_to_map(int fd, int protection, int flags);

// Why the last call bailed: a code, and a phrase for users. Valid until the next call.
enum reason_code vfs_bail_code(void);
const char *vfs_bail_reason(void);

// Whether the last call needed the kernel.
bool vfs_reached_kernel(void);

// The soft RLIMIT_NOFILE and RLIMIT_FSIZE for the rest of this run.
void vfs_set_descriptor_limit(uint64_t limit);
void vfs_set_file_size_limit(uint64_t limit);

struct vfs_changes {
  bool checkpoint_is_stale;  // Calls before the checkpoint saw something that has changed.
  // A cached or missing file that no run has tried to write has changed; otherwise NULL.
  const char *read_only_path;
};

// Between runs: compares the cache with the disk, and forgets what no longer holds.
struct vfs_changes vfs_revalidate(void);

// Between runs: fills `files`, `file_count` and `uses_sockets`. Cheap when there is nothing new.
// Call it after vfs_start too: files that earlier workers wrote then stay out of the checkpoint.
void vfs_describe(struct control_observations *observations);
