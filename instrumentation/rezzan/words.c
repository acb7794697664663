#include "rezzan/words.h"

#include <immintrin.h>
#include <sys/platform/x86.h>

#define AVX2 __attribute__((target("avx2")))

enum { STRIDE = 64 };

static bool has_avx2;

bool words_have_xsave;

void words_init(void) {
  has_avx2 = CPU_FEATURE_ACTIVE(AVX2);
  words_have_xsave = CPU_FEATURE_ACTIVE(OSXSAVE);
}

// The range is at least one stride long, so the last store may overlap the one before.
AVX2 static void fill_avx2(uintptr_t begin, uintptr_t end, uint64_t first, uint64_t step) {
  const __m256i ramp = _mm256_set_epi64x(3 * step, 2 * step, step, 0);
  const __m256i advance = _mm256_set1_epi64x(4 * step);
  __m256i four = _mm256_add_epi64(_mm256_set1_epi64x(first), ramp);
  uintptr_t last = end - sizeof four;
  uint64_t last_value = first + (last - begin) / REZZAN_WORD * step;
  for (; begin < last; begin += sizeof four) {
    _mm256_storeu_si256((__m256i *)begin, four);
    four = _mm256_add_epi64(four, advance);
  }
  _mm256_storeu_si256((__m256i *)last, _mm256_add_epi64(_mm256_set1_epi64x(last_value), ramp));
}

void words_fill_long(uintptr_t begin, uintptr_t end, uint64_t first, uint64_t step) {
  if (has_avx2)
    fill_avx2(begin, end, first, step);
  else
    words_fill_short(begin, end, first, step);
}

AVX2 static uintptr_t skip_avx2(uintptr_t begin, uintptr_t end) {
  const __m256i mark = _mm256_set1_epi8((char)REZZAN_MARK);
  for (; begin + STRIDE <= end; begin += STRIDE) {
    const __m256i *at = (const __m256i *)begin;
    __m256i hits = _mm256_or_si256(_mm256_cmpeq_epi8(_mm256_loadu_si256(at), mark),
                                   _mm256_cmpeq_epi8(_mm256_loadu_si256(at + 1), mark));
    if (_mm256_movemask_pd(_mm256_castsi256_pd(hits))) break;
  }
  return begin;
}

// Moves `begin` over whole strides without a marked word.
uintptr_t words_skip_unmarked(uintptr_t begin, uintptr_t end) {
  if (has_avx2) return skip_avx2(begin, end);
  const __m128i mark = _mm_set1_epi8((char)REZZAN_MARK);
  for (; begin + STRIDE <= end; begin += STRIDE) {
    __m128i hits = _mm_setzero_si128();
    for (size_t i = 0; i < STRIDE / sizeof hits; i++)
      hits = _mm_or_si128(hits, _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)begin + i), mark));
    if (_mm_movemask_pd(_mm_castsi128_pd(hits))) break;
  }
  return begin;
}

AVX2 static uintptr_t clear_sparse_avx2(uintptr_t begin, uintptr_t end) {
  enum { VECTORS = 8, BLOCK = VECTORS * sizeof(__m256i), FREE_WRITES = 4, READS_PER_WRITE = 4 };
  if (end - begin < 2 * BLOCK) return begin;
  _mm256_storeu_si256((__m256i *)begin, _mm256_setzero_si256());
  uintptr_t at = round_up(begin, sizeof(__m256i));
  for (size_t written = 0; at + BLOCK <= end; at += BLOCK) {
    __m256i *block = (__m256i *)at, bits = block[0];
    for (size_t i = 1; i < VECTORS; i++) bits |= block[i];
    if (_mm256_testz_si256(bits, bits)) continue;
    if (++written > FREE_WRITES + (at - begin) / (BLOCK * READS_PER_WRITE)) break;
    for (size_t i = 0; i < VECTORS; i++) block[i] = _mm256_setzero_si256();
  }
  return at;
}

uintptr_t words_clear_while_sparse(uintptr_t begin, uintptr_t end) {
  return has_avx2 ? clear_sparse_avx2(begin, end) : begin;
}
