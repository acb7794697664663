// What all interceptors share. An interceptor judges exactly the bytes that the call touches, and
// leaves the work to libc. It never calls another by name, since the program may have its own.
//
// A function that writes is judged before it does. One that only reads may be judged afterwards,
// when its result tells how far it went. A report may return, and the call then goes on.
#pragma once

#include <stdint.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/types.h>
#include <wchar.h>

#include "base/bytes.h"
#include "rezzan/access.h"
#include "rezzan/interpose.h"
#include "rezzan/options.h"
#include "rezzan/token.h"

// Declares the function too, because libc's headers show many of them only to fortified programs.
// They make macros of others, hence the parentheses.
#define INTERCEPTOR(type, name, ...) \
  type(name)(__VA_ARGS__);           \
  INTERPOSE type(name)(__VA_ARGS__)

// For helpers that serve both kinds of string: `unit` is a constant once they are inlined.
#define SPECIALIZED static inline __attribute__((always_inline))
#define NARROW sizeof(char)
#define WIDE sizeof(wchar_t)

// As a count, or as the size that _FORTIFY_SOURCE has found for a destination.
#define UNLIMITED SIZE_MAX

noreturn void __chk_fail(void);

// Most ranges are so short that no redzone fits between their first word and their last.
SPECIALIZED void check_range(const void *address, size_t bytes, enum access_type type) {
  uintptr_t first = (uintptr_t)address, last = first + bytes - 1;
  if (bytes - 1 >= REZZAN_MIN_REDZONE || is_marked(round_down(first, REZZAN_WORD)) ||
      is_marked(round_down(last, REZZAN_WORD)))
    access_check(address, bytes, type);
}

SPECIALIZED void check_read(const void *address, size_t bytes) {
  check_range(address, bytes, ACCESS_READ);
}

SPECIALIZED void check_write(void *address, size_t bytes) {
  check_range(address, bytes, ACCESS_WRITE);
}

SPECIALIZED void check_both(const void *left, const void *right, size_t bytes) {
  check_read(left, bytes);
  check_read(right, bytes);
}

// Saturates, so that a count which wraps around is reported rather than judged as a small one.
SPECIALIZED size_t to_bytes(size_t count, size_t unit) {
  size_t bytes;
  return __builtin_mul_overflow(count, unit, &bytes) ? UNLIMITED : bytes;
}

// Ends the program as a __*_chk function would, but with our report if the write leaves its object.
SPECIALIZED void fortify(void *to, size_t count, size_t limit, size_t unit) {
  if (count <= limit) return;
  check_write(to, to_bytes(count, unit));
  __chk_fail();
}

SPECIALIZED wchar_t unit_at(const void *text, size_t index, size_t unit) {
  return unit == NARROW ? ((const unsigned char *)text)[index] : ((const wchar_t *)text)[index];
}

// The length of a string of which at most `limit` units are read, after judging that read.
SPECIALIZED size_t checked_length(const void *text, size_t limit, size_t unit) {
  // Tokens hold no wide terminator, so a search in freed memory could run off the mapping.
  if (unit == WIDE && limit) check_read(text, unit);
  size_t length;
  if (__builtin_constant_p(limit) && limit == UNLIMITED)
    length = unit == NARROW ? REAL(strlen)(text) : REAL(wcslen)(text);
  else
    length = unit == NARROW ? REAL(strnlen)(text, limit) : REAL(wcsnlen)(text, limit);
  check_read(text, min_size(length + 1, limit) * unit);
  return length;
}

SPECIALIZED size_t check_string(const char *text) {
  return checked_length(text, UNLIMITED, NARROW);
}

SPECIALIZED size_t check_wide_string(const wchar_t *text) {
  return checked_length(text, UNLIMITED, WIDE);
}

SPECIALIZED bool strings_are_strict(void) {
  return __builtin_expect(options.strict_string_checks, 0);
}

// Judges a call that needed only the first `count` units of a string.
SPECIALIZED void check_string_start(const void *text, size_t count, size_t unit) {
  if (strings_are_strict())
    checked_length(text, UNLIMITED, unit);
  else
    check_read(text, count * unit);
}

// Judges a read from `start` up to and including the unit at `last`.
SPECIALIZED void check_read_through(const void *start, const void *last, size_t unit) {
  check_read(start, (const char *)last - (const char *)start + unit);
}

// A stream that was closed is freed memory.
SPECIALIZED void check_stream(const void *stream) {
  if (is_marked((uintptr_t)stream)) check_read(stream, 1);
}

// For an access that is over, given what access_room said of the memory beforehand.
SPECIALIZED void check_against_room(const void *address, size_t bytes, size_t room,
                                    enum access_type type) {
  if (bytes > room) report_access(address, bytes, room, type);
}
