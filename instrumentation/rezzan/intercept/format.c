#include "rezzan/intercept/format.h"

#include <printf.h>
#include <stdlib.h>

#include "rezzan/intercept/table.h"

// Arguments are numbered from 1; NEXT is the one that follows those taken so far.
enum { NEXT = 0, MAX_POSITION = 128 };
#define ABSENT SIZE_MAX

struct conversion {
  size_t value_at, width_at, precision_at;  // The last two are ABSENT unless given by a `*`.
  size_t precision;                         // UNLIMITED if there is none.
  enum format_length length;
  enum format_kind kind;
};

bool format_is_extended;

// The letters that have a handler, or start a modifier, of the program's. What they take is known
// only by calling that, which is for libc to do.
static bool is_registered[UCHAR_MAX + 1];

static void note_registered(int letter, bool is_added) {
  if (letter < 0 || letter > UCHAR_MAX || !is_added) return;
  is_registered[letter] = format_is_extended = true;
}

// clang-format off
CHECKED(int, register_printf_specifier,
        (int letter, printf_function *print, printf_arginfo_size_function *describe),
        (letter, print, describe), note_registered(letter, print || describe))
CHECKED(int, register_printf_function,
        (int letter, printf_function *print, printf_arginfo_function *describe),
        (letter, print, describe), note_registered(letter, print || describe))
CHECKED(int, register_printf_modifier, (const wchar_t *text), (text),
        note_registered(*text, check_wide_string(text)))
// clang-format on

SPECIALIZED bool is_at_registered(const struct format_cursor *cursor) {
  unsigned letter = format_peek(cursor);
  return format_is_extended && letter <= UCHAR_MAX && is_registered[letter];
}

SPECIALIZED bool is_flag(wchar_t c) {
  return c == '-' || c == '0' || c == '#' || c == ' ' || c == '+' || c == '\'' || c == 'I';
}

SPECIALIZED struct conversion parse_conversion(struct format_cursor *cursor) {
  struct conversion it = {
      .width_at = ABSENT, .precision_at = ABSENT, .precision = UNLIMITED, .kind = FORMAT_UNKNOWN};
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
  if (is_at_registered(cursor)) return it;
  it.length = format_length(cursor);
  if (!is_at_registered(cursor)) it.kind = format_kind(cursor, &it.length);
  return it;
}

// A narrow printf's precision counts bytes of output. This judges the characters that it reads
// however many bytes each takes.
static size_t check_wide_as_bytes(const wchar_t *text, size_t precision) {
  size_t count = 0;
  for (size_t bytes = 0; bytes < precision; count++) {
    check_read(text + count, WIDE);
    if (!text[count]) break;
    bytes += (unsigned)text[count] < 0x80 ? 1 : MB_CUR_MAX;
  }
  return count;
}

// Returns its length in bytes.
SPECIALIZED size_t check_printed_string(const struct conversion *it, const void *text,
                                        size_t unit) {
  if (it->length < LENGTH_LONG)
    return it->precision == UNLIMITED ? check_string(text)
                                      : checked_length(text, it->precision, NARROW);
  if (unit == WIDE || it->precision == UNLIMITED)
    return checked_length(text, it->precision, WIDE) * WIDE;
  return check_wide_as_bytes(text, it->precision) * WIDE;
}

// One pass over a format.
struct reading {
  size_t unit;
  const void *destination;
  struct format_facts facts;
};

SPECIALIZED void note_string(struct reading *reading, const char *text, size_t bytes) {
  reading->facts.clearance =
      format_clearance(reading->facts.clearance, reading->destination, text, text + bytes);
}

SPECIALIZED void check_value(struct reading *reading, const struct conversion *it, void *value) {
  // A null string is printed as "(null)".
  if (it->kind == FORMAT_STRING && value)
    note_string(reading, value, check_printed_string(it, value, reading->unit));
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

// Of a format that cannot be followed to its end.
static struct format_facts unknown_facts(void) {
  return (struct format_facts){0, format_is_extended};
}

// An argument can be found only once the types of all before it are known, so this takes two turns.
__attribute__((noinline)) static struct format_facts check_positional(struct reading reading,
                                                                      const void *format,
                                                                      va_list arguments) {
  size_t unit = reading.unit;
  uint8_t passing[MAX_POSITION + 1] = {AS_WORD};
  size_t taken = 0, highest = 0;
  for (struct format_cursor cursor = {format, unit}; format_find_conversion(&cursor);) {
    struct conversion it = parse_conversion(&cursor);
    if (!number_arguments(&it, &taken, &highest)) return unknown_facts();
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
    if (it.value_at != ABSENT) check_value(&reading, &it, values[it.value_at]);
  }
  return reading.facts;
}

SPECIALIZED bool is_positional(const struct conversion *it) {
  return it->value_at != NEXT || (it->width_at != NEXT && it->width_at != ABSENT) ||
         (it->precision_at != NEXT && it->precision_at != ABSENT);
}

SPECIALIZED struct format_facts check_format(const void *format, va_list arguments,
                                             const void *destination, size_t unit) {
  // To a null format glibc answers EINVAL.
  if (!format || !options.check_printf) return unknown_facts();
  struct reading reading = {unit, destination, {.clearance = UNLIMITED}};
  note_string(&reading, format, checked_length(format, UNLIMITED, unit) * unit);
  va_list rest;
  va_copy(rest, arguments);
  for (struct format_cursor cursor = {format, unit}; format_find_conversion(&cursor);) {
    struct conversion it = parse_conversion(&cursor);
    if (it.kind == FORMAT_UNKNOWN || is_positional(&it)) {
      reading.facts = it.kind == FORMAT_UNKNOWN ? unknown_facts()
                                                : check_positional(reading, format, arguments);
      break;
    }
    if (it.width_at == NEXT) take(rest, AS_WORD);
    if (it.precision_at == NEXT) it.precision = precision_from(take(rest, AS_WORD));
    if (it.kind != FORMAT_NO_ARGUMENT) check_value(&reading, &it, take(rest, passing_of(&it)));
  }
  va_end(rest);
  return reading.facts;
}

struct format_facts format_check_narrow(const char *format, va_list arguments,
                                        const void *destination) {
  return check_format(format, arguments, destination, NARROW);
}

void format_check_wide(const wchar_t *format, va_list arguments) {
  check_format(format, arguments, NULL, WIDE);
}
