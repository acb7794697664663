// Reading the formats of printf and scanf, narrow and wide.
#pragma once

#include <stdarg.h>

#include "rezzan/intercept/intercept.h"

// What decides whether a format may be printed to one place and then moved to its destination.
struct format_facts {
  size_t clearance;  // So many bytes at the destination hold neither it nor one of its strings.
  bool has_handler;  // It may call a function that the program registered.
};

// Judge a printf format, the strings that it prints and the integers that its %n store. They leave
// `arguments` unused. The first two are format_check_narrow with a shortcut for everyday formats.
void format_check(const char *format, va_list arguments);
struct format_facts format_check_for(const void *destination, const char *format,
                                     va_list arguments);
struct format_facts format_check_narrow(const char *format, va_list arguments,
                                        const void *destination);
void format_check_wide(const wchar_t *format, va_list arguments);

// Whether the program has registered a conversion or a modifier.
extern bool format_is_extended;

// Lowers `clearance` for a string that is read up to `last`.
SPECIALIZED size_t format_clearance(size_t clearance, const void *destination, const void *text,
                                    const void *last) {
  uintptr_t to = (uintptr_t)destination;
  return (uintptr_t)last < to ? clearance : min_size(clearance, max_size((uintptr_t)text, to) - to);
}

struct format_cursor {
  const char *next;
  size_t unit;
};

SPECIALIZED wchar_t format_peek(const struct format_cursor *cursor) {
  return unit_at(cursor->next, 0, cursor->unit);
}

SPECIALIZED void format_advance(struct format_cursor *cursor) { cursor->next += cursor->unit; }

SPECIALIZED bool format_accept(struct format_cursor *cursor, char wanted) {
  if (format_peek(cursor) != wanted) return false;
  format_advance(cursor);
  return true;
}

// Moves past the next percent sign. Returns false, at the terminator, if there is none.
SPECIALIZED bool format_find_conversion(struct format_cursor *cursor) {
  if (format_peek(cursor) != '%' && format_peek(cursor))
    cursor->next = cursor->unit == NARROW
                       ? REAL(strchrnul)(cursor->next, '%')
                       : (const char *)REAL(wcschrnul)((const wchar_t *)cursor->next, '%');
  return format_accept(cursor, '%');
}

// 0 if there are no digits.
SPECIALIZED size_t format_number(struct format_cursor *cursor) {
  size_t value = 0;
  for (unsigned digit; (digit = format_peek(cursor) - '0') < 10; format_advance(cursor))
    value = value * 10 + digit;
  return value;
}

// Takes the N$ that names an argument, and returns N; or returns 0.
SPECIALIZED size_t format_position(struct format_cursor *cursor) {
  struct format_cursor ahead = *cursor;
  size_t position = format_number(&ahead);
  if (!position || !format_accept(&ahead, '$')) return 0;
  *cursor = ahead;
  return position;
}

// glibc treats ll, L and q alike: long long for an integer, long double for a real.
enum format_length { LENGTH_CHAR, LENGTH_SHORT, LENGTH_PLAIN, LENGTH_LONG, LENGTH_LONGEST };

#if __GLIBC_PREREQ(2, 38)
// What follows the w of %w32d or %wf16d. The fast types are long, except the first.
SPECIALIZED enum format_length format_exact_length(struct format_cursor *cursor) {
  bool is_fast = format_accept(cursor, 'f');
  size_t bits = format_number(cursor);
  if (bits == 8) return LENGTH_CHAR;
  if (is_fast || bits == 64) return LENGTH_LONG;
  return bits == 16 ? LENGTH_SHORT : LENGTH_PLAIN;
}
#endif

SPECIALIZED enum format_length format_length(struct format_cursor *cursor) {
  switch (format_peek(cursor)) {
    case 'h':
      format_advance(cursor);
      return format_accept(cursor, 'h') ? LENGTH_CHAR : LENGTH_SHORT;
    case 'l':
      format_advance(cursor);
      return format_accept(cursor, 'l') ? LENGTH_LONGEST : LENGTH_LONG;
    case 'L':
    case 'q': format_advance(cursor); return LENGTH_LONGEST;
    case 'j':
    case 't':
    case 'z':
    case 'Z': format_advance(cursor); return LENGTH_LONG;
#if __GLIBC_PREREQ(2, 38)
    case 'w': format_advance(cursor); return format_exact_length(cursor);
#endif
    default: return LENGTH_PLAIN;
  }
}

SPECIALIZED size_t format_integer_bytes(enum format_length length) {
  return length >= LENGTH_LONG ? sizeof(long) : (size_t)1 << length;
}

// The kind of value that a conversion's letter stands for.
enum format_kind {
  FORMAT_UNKNOWN,  // Perhaps one that the program registered, which may take any arguments.
  FORMAT_INTEGER,
  FORMAT_REAL,
  FORMAT_POINTER,
  FORMAT_CHARACTER,
  FORMAT_STRING,
  FORMAT_COUNT,
  FORMAT_NO_ARGUMENT,
};

// Takes the letter. %C and %S are %lc and %ls.
SPECIALIZED enum format_kind format_kind(struct format_cursor *cursor, enum format_length *length) {
  // clang-format off
  static const uint8_t kinds['z'] = {
      ['d'] = FORMAT_INTEGER, ['i'] = FORMAT_INTEGER, ['o'] = FORMAT_INTEGER,
      ['u'] = FORMAT_INTEGER, ['x'] = FORMAT_INTEGER, ['X'] = FORMAT_INTEGER,
      ['b'] = FORMAT_INTEGER, ['B'] = FORMAT_INTEGER,
      ['a'] = FORMAT_REAL, ['e'] = FORMAT_REAL, ['f'] = FORMAT_REAL, ['g'] = FORMAT_REAL,
      ['A'] = FORMAT_REAL, ['E'] = FORMAT_REAL, ['F'] = FORMAT_REAL, ['G'] = FORMAT_REAL,
      ['c'] = FORMAT_CHARACTER, ['C'] = FORMAT_CHARACTER,
      ['s'] = FORMAT_STRING, ['S'] = FORMAT_STRING,
      ['p'] = FORMAT_POINTER, ['n'] = FORMAT_COUNT,
      ['%'] = FORMAT_NO_ARGUMENT, ['m'] = FORMAT_NO_ARGUMENT,
  };
  // clang-format on
  unsigned letter = format_peek(cursor);
  enum format_kind kind = letter < sizeof kinds ? kinds[letter] : FORMAT_UNKNOWN;
  if (kind != FORMAT_UNKNOWN) format_advance(cursor);
  if (letter == 'C' || letter == 'S') *length = LENGTH_LONG;
  return kind;
}
