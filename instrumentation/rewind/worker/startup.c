#include "rewind/worker/startup.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/syscall.h"
#include "rewind/engine.h"
#include "rewind/maps.h"
#include "rewind/os.h"
#include "rewind/stock.h"
#include "rewind/worker/switch.h"
#include "rewind/zone.h"

struct __attribute__((packed)) far_jump {
  uint8_t code[6];
  void (*target)(void);
};

struct map_word {
  uint64_t *place;
  uint64_t value;
};

static struct range vdso;
static struct far_jump loop_code;
static long worker_pid;
static struct map_word *words;
static size_t word_count;

static void note_vdso(const struct mapping *mapping, void *context) {
  (void)context;
  if (string_equal(mapping->name, "[vdso]")) vdso = mapping->range;
}

static bool protect_vdso(int protection) {
  return raw_syscall(SYS_mprotect, vdso.start, range_bytes(vdso), protection) == 0;
}

// On failure the server tries again with an earlier snapshot.
void startup_watch(void) {
  if (!maps_visit(note_vdso, NULL) || !protect_vdso(PROT_READ) ||
      raw_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV) < 0)
    os_exit(1);
}

void startup_unwatch(void) {
  if (!protect_vdso(PROT_READ | PROT_EXEC) || raw_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE) < 0)
    os_exit(1);
}

static bool write_loop_code(const struct far_jump *code) {
  uintptr_t address = (uintptr_t)__afl_persistent_loop, page = round_down(address, PAGE_BYTES);
  size_t bytes = address + sizeof *code - page;
  if (raw_syscall(SYS_mprotect, page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) < 0) return false;
  bytes_copy((void *)address, code, sizeof *code);
  return raw_syscall(SYS_mprotect, page, bytes, PROT_READ | PROT_EXEC) == 0;
}

const char *startup_stop_at_loop(void) {
  const struct far_jump jump = {{0xff, 0x25}, gate_loop_entry};
  worker_pid = raw_syscall(SYS_getpid);
  bytes_copy(&loop_code, (const void *)__afl_persistent_loop, sizeof loop_code);
  return write_loop_code(&jump) ? NULL : "the system forbids patching the harness's loop";
}

bool startup_reached_loop(void) {
  write_loop_code(&loop_code);
  gate_frame.rip = (long)__afl_persistent_loop;
  return raw_syscall(SYS_getpid) == worker_pid;
}

const char *startup_save_coverage(void) {
  uint64_t *first = (uint64_t *)engine.map, *end = first + engine.map_bytes / sizeof *first;
  size_t count = 0;
  for (const uint64_t *place = first; place < end; place++) count += *place != 0;
  if (count == 0) return NULL;
  words = zone_map(count * sizeof *words);
  if (!words) return "the -m limit leaves no room for a snapshot";
  for (uint64_t *place = first; place < end && word_count < count; place++)
    if (*place) words[word_count++] = (struct map_word){place, *place};
  return NULL;
}

void startup_replay_coverage(void) {
  for (const struct map_word *word = words, *end = words + word_count; word < end; word++)
    *word->place = word->value;
}
