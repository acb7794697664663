#include "rewind/memory/restore.h"

#include <immintrin.h>

#include "base/bytes.h"

enum { BLOCK_BYTES = 256 };

// Defines copy_NAME and zeros_NAME for one width of vector.
#define DEFINE_ROUTINES(name, features, vector, is_zero)                                        \
  __attribute__((always_inline, target(features))) static inline bool restore_##name(           \
      void *memory, const void *copy, bool to_zeros) {                                          \
    __typeof__(vector) *page = memory;                                                          \
    const vector *pristine = copy;                                                              \
    enum { STEP = BLOCK_BYTES / sizeof(vector) };                                               \
    const vector zero = {0};                                                                    \
    bool changed = false;                                                                       \
    for (size_t at = 0; at < PAGE_BYTES / sizeof(vector); at += STEP) {                         \
      vector difference = zero;                                                                 \
      _Pragma("unroll") for (size_t i = 0; i < STEP; i++) {                                     \
        difference |= page[at + i] ^ (to_zeros ? zero : pristine[at + i]);                      \
      }                                                                                         \
      if (is_zero(difference)) continue;                                                        \
      changed = true;                                                                           \
      _Pragma("unroll") for (size_t i = 0; i < STEP; i++) {                                     \
        page[at + i] = to_zeros ? zero : pristine[at + i];                                      \
      }                                                                                         \
    }                                                                                           \
    return changed;                                                                             \
  }                                                                                             \
  __attribute__((target(features))) static bool copy_##name(void *page, const void *pristine) { \
    return restore_##name(page, pristine, false);                                               \
  }                                                                                             \
  __attribute__((target(features))) static bool zeros_##name(void *page) {                      \
    return restore_##name(page, NULL, true);                                                    \
  }

#define IS_ZERO_128(v) (_mm_movemask_epi8(_mm_cmpeq_epi8(v, _mm_setzero_si128())) == 0xffff)
#define IS_ZERO_256(v) _mm256_testz_si256(v, v)
#define IS_ZERO_512(v) (_mm512_test_epi64_mask(v, v) == 0)

DEFINE_ROUTINES(sse2, "sse2", __m128i, IS_ZERO_128)
DEFINE_ROUTINES(avx2, "avx2", __m256i, IS_ZERO_256)
DEFINE_ROUTINES(avx512, "avx512f", __m512i, IS_ZERO_512)

bool (*restore_copy)(void *page, const void *pristine) = copy_sse2;
bool (*restore_zeros)(void *page) = zeros_sse2;

void restore_choose_routines(void) {
  __builtin_cpu_init();
  // VBMI2 marks the processors that do not lower their clock for 512-bit vectors.
  if (__builtin_cpu_supports("avx512vbmi2")) {
    restore_copy = copy_avx512;
    restore_zeros = zeros_avx512;
  } else if (__builtin_cpu_supports("avx2")) {
    restore_copy = copy_avx2;
    restore_zeros = zeros_avx2;
  }
}

bool restore_is_zero(const void *page) {
  const uint64_t *words = page;
  uint64_t bits = 0;
  for (size_t i = 0; i < PAGE_BYTES / sizeof *words; i++) bits |= words[i];
  return bits == 0;
}
