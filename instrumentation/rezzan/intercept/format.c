#include "rezzan/intercept/format.h"

#include <stdlib.h>

// Arguments are numbered from 1; NEXT is the one that follows those taken so far.
enum { NEXT = 0, MAX_POSITION = 128 };
#define ABSENT SIZE_MAX

struct conversion {
  size_t value_at, width_at, precision_at;  // The last two are ABSENT unless given by a `*`.
  size_t precision;                         // UNLIMITED if there is none.
  enum format_length length;
  enum format_kind kind;
};

SPECIALIZED bool is_flag(wchar_t c) {
  return c == '-' || c == '0' || c == '#' || c == ' ' || c == '+' || c == '\'' || c == 'I';
}

SPECIALIZED struct conversion parse_conversion(struct format_cursor *cursor) {
  struct conversion it = {.width_at = ABSENT, .precision_at = ABSENT, .precision = UNLIMITED};
  // Everything that may come before a length sorts no later than the flag I.
  if (format_peek(cursor) <= 'I') {
    it.value_at = format_position(cursor);
    while (is_flag(format_peek(cursor))) format_advance(cursor);
    if (format_accept(cursor, '*'))
      it.width_at = format_position(cursor);
    else
      format_number(cursor);
    if (format_accept(cursor, '.')) {
      if (format_accept(cursor, '*'))
        it.precision_at = format_position(cursor);
      else
        it.precision = format_number(cursor);
    }
  }
  it.length = format_length(cursor);
  it.kind = format_kind(cursor, &it.length);
  return it;
}

// A narrow printf's precision counts bytes of output. This judges the characters that it reads
// however many bytes each takes.
static void check_wide_as_bytes(const wchar_t *text, size_t precision) {
  size_t count = 0;
  for (size_t bytes = 0; bytes < precision; count++) {
    check_read(text + count, WIDE);
    if (!text[count]) return;
    bytes += (unsigned)text[count] < 0x80 ? 1 : MB_CUR_MAX;
  }
}

SPECIALIZED void check_printed_string(const struct conversion *it, const void *text, size_t unit) {
  if (!text) return;  // Printed as "(null)".
  bool is_wide = it->length >= LENGTH_LONG;
  if (!is_wide && it->precision == UNLIMITED)
    check_string(text);
  else if (!is_wide)
    checked_length(text, it->precision, NARROW);
  else if (unit == WIDE || it->precision == UNLIMITED)
    checked_length(text, it->precision, WIDE);
  else
    check_wide_as_bytes(text, it->precision);
}

SPECIALIZED void check_value(const struct conversion *it, void *value, size_t unit) {
  if (it->kind == FORMAT_STRING) check_printed_string(it, value, unit);
  if (it->kind == FORMAT_COUNT) check_write(value, format_integer_bytes(it->length));
}

// How an argument travels. Integers and pointers take one slot each.
enum passing { AS_WORD, AS_DOUBLE, AS_LONG_DOUBLE };

SPECIALIZED enum passing passing_of(const struct conversion *it) {
  if (it->kind != FORMAT_REAL) return AS_WORD;
  return it->length == LENGTH_LONGEST ? AS_LONG_DOUBLE : AS_DOUBLE;
}

SPECIALIZED void *take(va_list arguments, enum passing passing) {
  if (passing == AS_WORD) return va_arg(arguments, void *);
  if (passing == AS_DOUBLE)  // NOLINT(bugprone-branch-clone): the types differ
    (void)va_arg(arguments, double);
  else
    (void)va_arg(arguments, long double);
  return NULL;
}

SPECIALIZED size_t precision_from(void *argument) {
  int precision = (int)(intptr_t)argument;
  return precision < 0 ? UNLIMITED : (size_t)precision;
}

// Gives the conversion's arguments their numbers, as glibc does where a format mixes both styles.
// Returns false if it cannot be followed.
static bool number_arguments(struct conversion *it, size_t *taken, size_t *highest) {
  if (it->kind == FORMAT_NO_ARGUMENT) it->value_at = ABSENT;
  size_t *positions[] = {&it->width_at, &it->precision_at, &it->value_at};
  for (size_t i = 0; i < COUNT_OF(positions); i++) {
    if (*positions[i] == NEXT) *positions[i] = ++*taken;
    if (*positions[i] != ABSENT) *highest = max_size(*highest, *positions[i]);
  }
  return it->kind != FORMAT_UNKNOWN && *highest <= MAX_POSITION;
}

// An argument can be found only once the types of all before it are known, so this takes two turns.
__attribute__((noinline)) static void check_positional(const void *format, va_list arguments,
                                                       size_t unit) {
  uint8_t passing[MAX_POSITION + 1] = {AS_WORD};
  size_t taken = 0, highest = 0;
  for (struct format_cursor cursor = {format, unit}; format_find_conversion(&cursor);) {
    struct conversion it = parse_conversion(&cursor);
    if (!number_arguments(&it, &taken, &highest)) return;
    if (it.value_at != ABSENT) passing[it.value_at] = passing_of(&it);
  }

  void *values[MAX_POSITION + 1] = {NULL};
  va_list rest;
  va_copy(rest, arguments);
  for (size_t position = 1; position <= highest; position++)
    values[position] = take(rest, passing[position]);
  va_end(rest);

  taken = 0;
  for (struct format_cursor cursor = {format, unit}; format_find_conversion(&cursor);) {
    struct conversion it = parse_conversion(&cursor);
    number_arguments(&it, &taken, &highest);
    if (it.precision_at != ABSENT) it.precision = precision_from(values[it.precision_at]);
    if (it.value_at != ABSENT) check_value(&it, values[it.value_at], unit);
  }
}

SPECIALIZED bool is_positional(const struct conversion *it) {
  return it->value_at != NEXT || (it->width_at != NEXT && it->width_at != ABSENT) ||
         (it->precision_at != NEXT && it->precision_at != ABSENT);
}

SPECIALIZED void check_format(const void *format, va_list arguments, size_t unit) {
  if (!format) return;  // glibc answers EINVAL.
  checked_length(format, UNLIMITED, unit);
  va_list rest;
  va_copy(rest, arguments);
  for (struct format_cursor cursor = {format, unit}; format_find_conversion(&cursor);) {
    struct conversion it = parse_conversion(&cursor);
    if (it.kind == FORMAT_UNKNOWN) break;
    if (is_positional(&it)) {
      check_positional(format, arguments, unit);
      break;
    }
    if (it.width_at == NEXT) take(rest, AS_WORD);
    if (it.precision_at == NEXT) it.precision = precision_from(take(rest, AS_WORD));
    if (it.kind != FORMAT_NO_ARGUMENT) check_value(&it, take(rest, passing_of(&it)), unit);
  }
  va_end(rest);
}

void format_check_narrow(const char *format, va_list arguments) {
  check_format(format, arguments, NARROW);
}

void format_check_wide(const wchar_t *format, va_list arguments) {
  check_format(format, arguments, WIDE);
}
