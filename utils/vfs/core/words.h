// Short copies, comparisons and hashes, a word at a time. `rep movsb` starts too slowly for them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

// `bytes` is a multiple of 8.
static inline void words_copy(void *to, const void *from, size_t bytes) {
  for (size_t i = 0; i < bytes / 8; i++) ((any_word *)to)[i] = ((const any_word *)from)[i];
}

// Rounds `bytes` up to a multiple of 8.
static inline void words_clear(void *to, size_t bytes) {
  for (size_t i = 0; i < (bytes + 7) / 8; i++) ((any_word *)to)[i] = 0;
}

// The last 8 bytes of a text, or all of a shorter one.
static inline uint64_t words_tail(const char *text, size_t length) {
  if (length >= 8) return *(const any_word *)(text + length - 8);
  uint64_t word = 0;
  for (size_t i = 0; i < length; i++) word = word << 8 | (uint8_t)text[i];
  return word;
}

static inline bool words_equal(const void *left, const void *right, size_t length) {
  const char *a = left, *b = right;
  for (size_t i = 0; i + 8 < length; i += 8)
    if (*(const any_word *)(a + i) != *(const any_word *)(b + i)) return false;
  return words_tail(a, length) == words_tail(b, length);
}

static inline uint32_t words_hash(uint64_t seed, const char *text, size_t length) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t hash = seed + length;
  for (size_t i = 0; i + 8 < length; i += 8)
    hash = __builtin_rotateleft64(hash, 23) + *(const any_word *)(text + i) * golden_ratio;
  hash = (hash ^ words_tail(text, length)) * golden_ratio;
  return ((hash ^ hash >> 32) * golden_ratio) >> 32;
}
