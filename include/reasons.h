// Why a run bails, or a target is not rewound at all.
//
// A code is stable: the profile holds its name, and tools choose their advice by it. The phrase
// that goes with it is for people, and may change.
#pragma once

#define REASON_CODES(CODE)                                                                       \
  CODE(CALL, "call")                 /* A call or an argument that is not emulated. */           \
  CODE(THREAD, "thread")             /* Threads that cannot be run exactly. */                   \
  CODE(PROCESS, "process")           /* Starts, signals or inspects another process. */          \
  CODE(EXEC, "exec")                 /* Runs another program. */                                 \
  CODE(OUTSIDE, "outside")           /* Waits for, or changes, something outside the process. */ \
  CODE(NETWORK, "network")           /* A socket whose other end is not in the process. */       \
  CODE(DEVICE, "device")             /* A device that is not emulated. */                        \
  CODE(SELF_VIEW, "self-view")       /* Would see the worker, not a fresh process. */            \
  CODE(FILE, "file")                 /* An answer that only the real file system has. */         \
  CODE(QUOTA, "quota")               /* Past one of our stated limits. */                        \
  CODE(MEMORY_LIMIT, "memory-limit") /* Close to -m, where our own memory could matter. */       \
  CODE(MAPPING, "mapping")           /* Memory that cannot be put back. */                       \
  CODE(SIGNAL, "signal")             /* A signal that cannot be delivered exactly. */            \
  CODE(SETTING, "setting")           /* A setting of the process that cannot be undone. */       \
  CODE(BUILD, "build")               /* The way that the program is built or linked. */          \
  CODE(SYSTEM, "system")             /* The kernel or a sandbox lacks something. */              \
  CODE(START_UP, "start-up")         /* The program does not get as far as a snapshot. */

#define REASON_ENUMERATOR(code, name) WHY_##code,
enum reason_code { REASON_CODES(REASON_ENUMERATOR) REASON_CODE_COUNT };

#define REASON_NAME(code, name) name,

static inline const char *reason_name(unsigned code) {
  static const char *const names[] = {REASON_CODES(REASON_NAME)};
  return names[code < REASON_CODE_COUNT ? code : WHY_CALL];
}
