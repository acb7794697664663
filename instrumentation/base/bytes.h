// Memory and string helpers that call nothing, because the target may replace or instrument libc's.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_BYTES 4096UL
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t min_size(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t max_size(size_t a, size_t b) { return a > b ? a : b; }

// `unit` is a power of two.
static inline uintptr_t round_down(uintptr_t value, uintptr_t unit) { return value & ~(unit - 1); }
static inline uintptr_t round_up(uintptr_t value, uintptr_t unit) {
  return round_down(value + unit - 1, unit);
}

// Copies upwards, so the ranges may overlap only if `to` is below `from`.
static inline void bytes_copy(void *to, const void *from, size_t size) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void bytes_fill(void *to, uint8_t value, size_t size) {
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(value) : "memory");
}

static inline bool bytes_equal(const void *left, const void *right, size_t size) {
  const uint8_t *a = (const uint8_t *)left, *b = (const uint8_t *)right;
  for (size_t i = 0; i < size; i++)
    if (a[i] != b[i]) return false;
  return true;
}

// For telling contents apart, not for defence against chosen ones.
static inline uint64_t bytes_hash(const void *data, size_t size) {
  const uint8_t *bytes = (const uint8_t *)data;
  uint64_t hash = size;
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    if (size - at >= sizeof word) {
      __builtin_memcpy(&word, bytes + at, sizeof word);
    } else {
      bytes_copy(&word, bytes + at, size - at);
    }
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    hash ^= hash >> 29;
  }
  return hash;
}

static inline size_t string_length(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

// Returns what follows `prefix` in `text`, or NULL if `text` does not start with it.
static inline const char *string_after(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static inline bool string_equal(const char *left, const char *right) {
  const char *rest = string_after(left, right);
  return rest && !*rest;
}
