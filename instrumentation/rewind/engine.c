#include "rewind/engine.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/text.h"
#include "rewind/campaign.h"
#include "rewind/environment.h"
#include "rewind/maps.h"
#include "rewind/os.h"
#include "rewind/stock.h"
#include "rewind/zone.h"

enum { SEGMENT_MAP, SEGMENT_INPUT, SEGMENT_COMPARISONS, SEGMENTS };
enum { CLASSIC_MAP_BYTES = 1 << 16, LSAN_EXIT_CODE = 23, MSAN_EXIT_CODE = 86 };

// CmpLog's table starts with the hit counts, which say how much of the rest is valid. They fit in
// this many bytes in every release.
enum { COMPARISON_HEADER_BYTES = 8 << 16 };

struct engine engine;

static bool is_segment(const struct mapping *mapping, int segment) {
  static const char *const names[SEGMENTS] = {"__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID",
                                              "__AFL_CMPLOG_SHM_ID"};
  const char *id = environment_get(names[segment]);
  return id && string_after(mapping->name, "/SYSV") && mapping->inode == text_parse(&id, 10);
}

static void note_segment(const struct mapping *mapping, void *context) {
  struct range *segments = context;
  if (!mapping->is_shared || range_overlaps(mapping->range, ZONE)) return;
  for (int i = 0; i < SEGMENTS; i++) {
    if (is_segment(mapping, i)) {
      segments[i] = mapping->range;
      return;
    }
  }
  engine.target_shares_memory |= (mapping->protection & PROT_WRITE) != 0;
}

const char *engine_connect(void) {
  struct range segments[SEGMENTS] = {0};
  engine.crash_exit_code = campaign.control->setup.crash_exit_code;
  engine.is_persistent = environment_get("__AFL_PERSISTENT") && __afl_persistent_loop;
  if (!maps_visit(note_segment, segments)) return "/proc/self/maps cannot be read";
  if (range_is_empty(segments[SEGMENT_MAP])) return "the coverage map is not a System V segment";

  size_t used = __afl_final_loc ? round_up(__afl_final_loc + 1UL, 64) : CLASSIC_MAP_BYTES;
  engine.map = (uint8_t *)segments[SEGMENT_MAP].start;
  engine.map_bytes = min_size(used, range_bytes(segments[SEGMENT_MAP]));
  engine.comparisons = (uint8_t *)segments[SEGMENT_COMPARISONS].start;
  engine.comparison_bytes =
      min_size(COMPARISON_HEADER_BYTES, range_bytes(segments[SEGMENT_COMPARISONS]));
  return NULL;
}

bool engine_receive(void) {
  uint32_t timed_out = 0;
  if (os_read(ENGINE_REQUEST_FD, &timed_out, sizeof timed_out) != sizeof timed_out) campaign_end();
  return timed_out != 0;
}

void engine_send(int word) {
  if (!os_write(ENGINE_ANSWER_FD, &word, sizeof word)) campaign_end();
}

void engine_clear_coverage(void) {
  bytes_fill(engine.map, 0, engine.map_bytes);
  bytes_fill(engine.comparisons, 0, engine.comparison_bytes);
}

bool engine_calls_it_a_crash(int wait_status) {
  if (!WIFEXITED(wait_status)) return WIFSIGNALED(wait_status);
  int code = WEXITSTATUS(wait_status);
  return code == engine.crash_exit_code ||
         (__asan_init && (code == LSAN_EXIT_CODE || code == MSAN_EXIT_CODE));
}

uint64_t engine_fingerprint(int wait_status) {
  return bytes_hash(engine.map, engine.map_bytes) + (WIFSTOPPED(wait_status) ? 0 : wait_status);
}
