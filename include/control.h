// The control block: memory shared by afl-fuzz's supervisor, the server inside the engine, and the
// rewind runtime in the target.
//
// The supervisor decides and reports; the server obeys and measures. Each part has one writer.
// Workers run target code beside `observations`, so readers of that part bound every count and
// string. All sides come from one build, and `magic` and `bytes` catch a mix-up.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "scene.h"
#include "socket_input.h"
#include "worker_link.h"

// Holds the decimal id of a System V segment, already marked for removal. The server, and later the
// runtime, takes this variable and its own LD_PRELOAD entry, which must be the first, out of its
// process's environment.
#define CONTROL_ENV "__REWIND_CONTROL"
#define CONTROL_MAGIC 0x31646e6977657221ULL

// Goes first in the target's ASAN_OPTIONS, and the runtime takes it out again. Otherwise each run
// reads the clock in malloc, and a shared ASan runtime refuses to be second among the libraries.
#define CONTROL_ASAN_OPTION "allocator_release_to_os_interval_ms=-1,verify_asan_link_order=0:"

// Below OUT/NAME. The server creates them.
#define CONTROL_UNCONFIRMED_FOLDER "crashes_unconfirmed"
#define CONTROL_MISMATCH_FOLDER "mismatches"
#define CONTROL_BAILED_FOLDER "bailed"
#define CONTROL_DRAWS_FOLDER "draws"

// Tells the supervisor that the engine is ending. The kernel sends it too if the engine is killed.
#define CONTROL_ENDING_SIGNAL SIGRTMIN

#define CONTROL_PAGE_ALIGNED __attribute__((aligned(4096)))

enum { CONTROL_FAILED_STATUS = 125 };  // Of fresh-run, when the run could not be made.

enum {
  CONTROL_SYSCALLS = 512,  // Higher numbers are counted in the last slot.
  CONTROL_MODULES = 128,
  CONTROL_FILES = 256,
  CONTROL_CHANGED_PAGES = 512,
  CONTROL_BAILS = 32,
  CONTROL_NAME_BYTES = LINK_NAME_BYTES,
  CONTROL_REASON_BYTES = LINK_REASON_BYTES,
  CONTROL_INPUT_BYTES = 1 << 20,
};

typedef _Atomic uint64_t control_counter;

// Written by our front end before the engine starts.
struct control_setup {
  int32_t engine_pid;       // Only its direct children are taken over.
  int32_t supervisor_pid;   // Or 0.
  int32_t server_fd;        // Leads the loader to the server's library, which closes it; or 0.
  int32_t crash_exit_code;  // AFL_CRASH_EXITCODE as 0 to 255, or -1.
  int32_t kill_signal;      // AFL_KILL_SIGNAL
  uint32_t hang_limit_ms;   // The engine saves a run as a hang only if it outlasts this.
  uint32_t input_capacity;  // Of `input`. A longer input runs in a plain fork.
  bool keep_input_file;     // -N: the input file is rewritten, never replaced.
  bool explores_crashes;    // -C: the engine keeps crashes whose edges it knows.
  bool has_mutator;         // A custom one, which may write files for each input.
  bool snapshots_early;     // AFL_PROFILE_EARLY_SNAPSHOT
  bool is_corpus_tool;      // The engine is afl-showmap or afl-tmin, and saves no crashes.
  bool audits;
  bool renews_workers;         // So that what start-up draws varies too.
  bool shows_fresh_runs;       // Every answer is a fresh run, with its output and `draws_path`.
  char input_path[PATH_MAX];   // Absolute; what @@ or -f stands for. Empty for standard input.
  char output_path[PATH_MAX];  // Absolute; OUT/NAME. Empty if nothing is to be kept.
  char runtime_path[PATH_MAX];
  char cmplog_path[PATH_MAX];  // Absolute; what -c names. Or empty.
  char draws_path[PATH_MAX];   // Or empty, for new draws.
  // Or empty. A shown run writes "dialogue" there, and what it writes to "report.*" there is real.
  char show_path[PATH_MAX];
  char exported_prefix[PATH_MAX];  // Or empty. Files that a shown run creates there are kept.
  struct peer_setting peer;
};

enum control_mode {
  // Plain forks answer the engine. A worker also tries each input, to fill the observations.
  CONTROL_PROFILING,
  CONTROL_REWIND,
  CONTROL_FORK,
  // For persistent harnesses: the stock loop, with crashes confirmed in a fresh fork.
  CONTROL_STOCK_LOOP,
};

// Written by the supervisor. The server sees a change at the next request.
enum { CONTROL_TICK_MS = 25 };
struct control_command {
  _Atomic uint32_t mode;  // enum control_mode
  _Atomic bool use_vfs;
  // A new value replaces the worker, which drops its caches and clears files and changed pages.
  _Atomic uint32_t generation;
  // A queue entry to audit. Fill it only while `audit_posted` equals the server's `audit_taken`,
  // then increment. The server keeps audits, these and its own samples, within their time budget.
  _Atomic uint32_t audit_posted;
  uint32_t audit_bytes;
  uint8_t audit_input[CONTROL_INPUT_BYTES];
};

enum control_attachment {
  CONTROL_ABSENT,   // The runtime was not loaded, as in a static program.
  CONTROL_LOADED,   // Loaded, and waiting for the first run.
  CONTROL_SERVING,  // Obeying the command.
  CONTROL_REFUSED,  // Cannot rewind, for `refusal`; may follow SERVING. Runs are as in stock AFL++.
};

struct control_module {
  uint64_t bias;  // Added to an address in the file to get the address in the process.
  uint64_t start, end;
  char path[CONTROL_NAME_BYTES];
};

// Runs of one kind, and the wall time that they took.
struct control_timing {
  control_counter runs, nanoseconds;
};

// Written by the server, and by the runtime as it loads. Counters only grow, also when the engine
// starts the target again.
struct control_status {
  _Atomic uint32_t attachment;  // enum control_attachment; set after the fields that it explains.
  enum reason_code refusal_code;
  char refusal[CONTROL_REASON_BYTES];
  char failure[CONTROL_REASON_BYTES];  // If not empty: why the server gave up, ending the campaign.
  int32_t stock_pid;                   // Also the process group of every plain fork.
  bool is_persistent, has_asan;
  bool runs_wrong_program;  // The engine has started the main target in place of the -c binary.
  uint64_t startup_ns;
  uint32_t module_count;
  struct control_module modules[CONTROL_MODULES];

  // Answers to the engine.
  control_counter runs_rewound;
  control_counter runs_set_aside;   // They bailed, and with a peer there is no plain fork.
  struct control_timing profiling;  // Plain forks while profiling.
  struct control_timing forked;     // Every other plain fork or stock loop run: the fallback.
  control_counter crashes_confirmed, crashes_unconfirmed, workers_started;
  struct control_timing worker_starts;  // After profiling.
  control_counter crashes_by_draws;     // Those of the confirmed that only a fresh run repeated.
  control_counter crashes_saved_by_us;  // Found where the engine does not look.

  // Extra runs while profiling. A trial's time includes its rewind, and not a bail's rerun.
  struct control_timing trials;
  control_counter trials_bailed;  // Trials that would have needed a plain fork, crashes included.
  struct control_timing loop_trials;  // In the stock loop, after its first iteration.
  struct control_timing warm_trials;  // Rewound runs of one input in a row, to compare with those.
  control_counter loop_mismatches;    // The stock loop changed its answer to an input.
  control_counter loop_crashes_lost;  // It crashed, and a plain fork did not.

  struct control_timing audits;
  struct control_timing audited_rewound, audited_plain;  // The two ways of running the same inputs.
  control_counter audit_mismatches;  // A rewound run differed, and draws do not explain it.
  control_counter audits_random;     // The target gave different results by itself.
  control_counter other_schedules;   // Extra runs with the threads in another order.
  control_counter audits_drawn;      // It differed from a fork only through its draws.
  _Atomic uint32_t audit_taken;

  // Another process changed a cached file that the target only reads. The cache is already fresh.
  control_counter files_changed;
  char changed_file[CONTROL_NAME_BYTES];
};

enum control_call_class {
  CONTROL_EMULATED,
  CONTROL_PASSED,
  CONTROL_UNDONE,
  CONTROL_BAILED,
  CONTROL_CALL_CLASSES,
};

enum control_file_kind {
  CONTROL_FILE_CACHED,   // Read from memory.
  CONTROL_FILE_MISSING,  // Known not to exist.
  CONTROL_FILE_WRITTEN,  // Created or changed in the overlay.
  CONTROL_FILE_KERNEL,   // Each use reaches the kernel.
};

struct control_file {
  uint32_t kind;           // enum control_file_kind
  uint32_t quick_changes;  // Young snapshots that it has made stale, one after another.
  uint64_t bytes;
  char path[CONTROL_NAME_BYTES];
};

// A page of some module's globals. Bit i % 8 of changed[i / 8] is set if a trial changed byte i.
struct control_changed_page {
  uint64_t address;
  uint8_t changed[4096 / 8];
};

struct control_bail {
  uint64_t count;
  int32_t syscall;  // Or -1.
  uint32_t code;    // enum reason_code
  char reason[CONTROL_REASON_BYTES];
};

enum control_snapshot_cause {
  SNAPSHOT_NONE,
  SNAPSHOT_NEEDS_RUN,  // Start-up came to something that its runs cannot share.
  SNAPSHOT_BAIL,       // Or to a bail.
  SNAPSHOT_FORK,       // There was no start-up.
};

// Of the time-stamp counter, in runs that answer the engine.
struct control_ticks {
  uint64_t running, timed_out, rewinding;
  uint64_t sampled, sampled_calls;  // A part of `running`, and how much of it was in the gate.
};

// Written by workers.
struct control_observations {
  uint64_t calls[CONTROL_SYSCALLS][CONTROL_CALL_CLASSES];  // Of trials and rewound runs.
  uint64_t runs_observed;                                  // The runs that made those calls.
  uint64_t traps;                                          // Calls from sites that are not patched.
  uint64_t page_faults;                                    // In workers, after their snapshot.
  uint32_t restored_pages;                                 // Size of the hot restore set.
  uint32_t patched_sites;
  uint32_t calls_before_snapshot;  // Start-up calls that do not depend on the input, made once.
  bool uses_sockets;               // Some run used a virtual socket.
  struct peer_observations peer;
  uint64_t runs_reading_input;                // Those of `runs_observed` that looked at the input.
  char broken_invariant[CONTROL_NAME_BYTES];  // If not empty: a CHECK of ours has failed.
  struct control_ticks ticks;
  uint32_t scenes_copied;
  uint32_t snapshot_cause;  // enum control_snapshot_cause; of the first snapshot of a generation.
  uint32_t bail_count, file_count, changed_page_count;
  struct control_bail bails[CONTROL_BAILS];
  struct control_file files[CONTROL_FILES];
  struct control_changed_page changed_pages[CONTROL_CHANGED_PAGES];
  struct scene snapshot_scene, bail_scenes[CONTROL_BAILS];  // Each of the first bail of its kind.
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): its pages differ in protection.
struct control_server {
  struct control_status status;
  struct link_launch launch;
  // Workers can write from here on.
  struct control_observations observations CONTROL_PAGE_ALIGNED;
  struct link links[LINK_ROLES];
};

// The CmpLog server follows the mode, without trials or audits of its own.
enum { CONTROL_MAIN, CONTROL_CMPLOG, CONTROL_SERVERS };

struct control {
  uint64_t magic;
  uint64_t bytes;           // sizeof(struct control)
  _Atomic bool has_server;  // The engine has loaded it.
  _Atomic bool has_failed;  // It has ended the engine, and told the user why.
  // With a peer: bit n is set if the parent goes on after fork n of start-up.
  uint64_t parent_forks;
  struct control_setup setup;
  struct control_command command;
  struct control_server servers[CONTROL_SERVERS];
  uint8_t input[];  // The current one. Written by the server.
};
