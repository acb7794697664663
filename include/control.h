// The control block: memory shared by afl-fuzz's supervisor and the rewind runtime in the target.
//
// The supervisor decides and reports; the runtime's server obeys and measures. Each part has one
// writer. Workers run target code beside `observations`, so readers of that part bound every count
// and string. Both sides come from one build, and `magic` and `bytes` catch a mix-up.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "socket_input.h"

// Holds the decimal id of a System V segment, already marked for removal. The runtime takes this
// variable and its own LD_PRELOAD entry, which must be the first, out of the target's environment.
#define CONTROL_ENV "__REWIND_CONTROL"
#define CONTROL_MAGIC 0x31646e6977657221ULL

// Goes first in the target's ASAN_OPTIONS, and the runtime takes it out again. Without it the first
// malloc of each size reads the clock, which ends start-up, and every run has to map the heap anew.
#define CONTROL_ASAN_OPTION "allocator_release_to_os_interval_ms=-1:"

// Below OUT/NAME. The server creates it, and names each input by a hash of its bytes.
#define CONTROL_UNCONFIRMED_FOLDER "crashes_unconfirmed"

#define CONTROL_PAGE_ALIGNED __attribute__((aligned(4096)))

enum {
  CONTROL_SYSCALLS = 512,  // Higher numbers are counted in the last slot.
  CONTROL_MODULES = 128,
  CONTROL_FILES = 256,
  CONTROL_CHANGED_PAGES = 512,
  CONTROL_BAILS = 32,
  CONTROL_NAME_BYTES = 512,
  CONTROL_REASON_BYTES = 160,
  CONTROL_INPUT_BYTES = 1 << 20,
};

typedef _Atomic uint64_t control_counter;

// Written by afl-fuzz before the engine starts.
struct control_setup {
  int32_t engine_pid;       // Only its direct children are taken over.
  int32_t crash_exit_code;  // AFL_CRASH_EXITCODE as 0 to 255, or -1.
  // No timeout of the engine's is longer: not -t, its retry of a hang, or its calibration.
  uint32_t longest_timeout_ms;
  bool keep_input_file;        // -N: the input file is rewritten, never replaced.
  char input_path[PATH_MAX];   // Absolute; what @@ or -f stands for. Empty for standard input.
  char output_path[PATH_MAX];  // Absolute; OUT/NAME.
};

enum control_mode {
  // Plain forks answer the engine. A worker also tries each input, to fill the observations.
  CONTROL_PROFILING,
  CONTROL_REWIND,
  CONTROL_FORK,
  // For persistent harnesses: the stock loop, with crashes confirmed in a fresh fork.
  CONTROL_STOCK_LOOP,
};

// Written by the supervisor. The server sees a change within CONTROL_TICK_MS or one run.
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

// Written by a server. Counters only grow, also when the engine restarts the server.
struct control_status {
  _Atomic uint32_t attachment;  // enum control_attachment; set after the fields that it explains.
  char refusal[CONTROL_REASON_BYTES];
  char failure[CONTROL_REASON_BYTES];  // If not empty: why the server exited, ending the campaign.
  int32_t server_pid;  // Also the process group of everything that the server starts.
  bool is_persistent, has_asan;
  uint32_t module_count;
  struct control_module modules[CONTROL_MODULES];

  // Answers to the engine. Rewound runs are counted in the observations.
  struct control_timing profiling;  // Plain forks while profiling.
  struct control_timing forked;     // Every other plain fork or stock loop run: the fallback.
  control_counter crashes_confirmed, crashes_unconfirmed, workers_started;

  // Extra runs while profiling. A trial's time includes its rewind, and not a bail's rerun.
  struct control_timing trials;
  control_counter trials_bailed;  // Trials that would have needed a plain fork, crashes included.
  struct control_timing loop_trials;  // In the stock loop, after its first iteration.
  control_counter loop_mismatches;    // The stock loop changed its answer to an input.

  struct control_timing audits;
  control_counter audit_mismatches;  // Rewound runs kept differing from plain forks that agreed.
  control_counter audits_random;     // The same input gave different results by the same method.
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
  char reason[CONTROL_REASON_BYTES];
};

// Written by workers.
struct control_observations {
  control_counter runs_rewound;
  uint64_t calls[CONTROL_SYSCALLS][CONTROL_CALL_CLASSES];  // Of trials and rewound runs.
  uint64_t runs_observed;                                  // The runs that made those calls.
  uint64_t traps;                                          // Calls from sites that are not patched.
  uint64_t page_faults;                                    // In workers, after their snapshot.
  uint32_t restored_pages;                                 // Size of the hot restore set.
  uint32_t patched_sites;
  uint32_t calls_before_snapshot;  // Start-up calls that do not depend on the input, made once.
  bool uses_sockets;               // Some run used a virtual socket.
  struct peer_observations peer;
  uint32_t bail_count, file_count, changed_page_count;
  struct control_bail bails[CONTROL_BAILS];
  struct control_file files[CONTROL_FILES];
  struct control_changed_page changed_pages[CONTROL_CHANGED_PAGES];
};

struct control_server {
  struct control_status status;
  struct control_observations observations CONTROL_PAGE_ALIGNED;
};

// The CmpLog server follows the mode, without trials or audits of its own.
enum { CONTROL_MAIN, CONTROL_CMPLOG, CONTROL_SERVERS };

struct control {
  uint64_t magic;
  uint64_t bytes;  // sizeof(struct control)
  struct control_setup setup;
  struct control_command command;
  struct control_server servers[CONTROL_SERVERS];
};
