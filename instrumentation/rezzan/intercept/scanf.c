// The scanf family. What it stores is known only afterwards, so each destination's room is noted
// first and judged once the result says which were assigned. A string that may not fit gets a
// width that lets it overflow by one character only, so that the report finds the stack intact.

// Keeps <stdio.h> and <wchar.h> from renaming scanf to __isoc99_scanf: libc has each.
#include <features.h>
#undef __GLIBC_USE_DEPRECATED_SCANF
#define __GLIBC_USE_DEPRECATED_SCANF 1

#include <stdio.h>

#include "base/text.h"
#include "rezzan/intercept/format.h"
#include "rezzan/intercept/variadic.h"

// A string from a stream may be of any length; this much of its destination is looked at.
enum { MAX_STREAM_STRING = 64 * 1024 };
enum { MAX_SUSPECTS = 256, FORMAT_BYTES = 512 };

struct store {
  size_t bytes;                   // At most, for a string; 0 if nothing is stored.
  size_t string_unit;             // 0 unless a terminator tells how much was stored.
  bool is_counted;                // In the call's result, which %n is not.
  const char *width, *width_end;  // In the format.
};

// A destination with less room than its conversion may need.
struct suspect {
  void *address;
  size_t room;
  int result_if_stored;
  char beyond[2 * WIDE];  // What follows the room, and an overflow would destroy.
  struct store store;
};

struct suspects {
  size_t count, capacity;
  struct suspect *list;
  char format[FORMAT_BYTES];
};

static bool skip_set(struct format_cursor *cursor) {
  format_accept(cursor, '^');
  format_accept(cursor, ']');
  while (format_peek(cursor) && format_peek(cursor) != ']') format_advance(cursor);
  return format_accept(cursor, ']');
}

// Without __isoc99_, %as means %ms.
static bool accept_allocation(struct format_cursor *cursor, bool is_c99) {
  const char *next = cursor->next;
  bool is_old_form =
      !is_c99 && next[0] == 'a' && (next[1] == 's' || next[1] == 'S' || next[1] == '[');
  return format_accept(cursor, is_old_form ? 'a' : 'm');
}

// Parses what follows a conversion's position. Returns false if the format cannot be followed.
static bool parse_store(struct format_cursor *cursor, bool is_c99, size_t longest,
                        struct store *store) {
  bool suppressed = false;
  while (format_peek(cursor) == '*' || format_peek(cursor) == '\'' || format_peek(cursor) == 'I') {
    suppressed |= format_peek(cursor) == '*';
    format_advance(cursor);
  }
  *store = (struct store){.width = cursor->next};
  size_t width = format_number(cursor);
  store->width_end = cursor->next;
  bool allocates = accept_allocation(cursor, is_c99);
  enum format_length length = format_length(cursor);
  enum format_kind kind = !format_accept(cursor, '[') ? format_kind(cursor, &length)
                          : skip_set(cursor)          ? FORMAT_STRING
                                                      : FORMAT_UNKNOWN;
  size_t unit = length >= LENGTH_LONG ? WIDE : NARROW;

  store->is_counted = kind != FORMAT_COUNT;
  if (suppressed || kind == FORMAT_NO_ARGUMENT) return kind != FORMAT_UNKNOWN;
  if (allocates || kind == FORMAT_POINTER) {
    store->bytes = sizeof(void *);
  } else if (kind == FORMAT_STRING) {
    store->bytes = (min_size(width ?: longest, longest) + 1) * unit;
    store->string_unit = unit;
  } else if (kind == FORMAT_CHARACTER) {
    store->bytes = max_size(min_size(width, longest), 1) * unit;
  } else if (kind == FORMAT_REAL) {
    // The x87 stores ten of a long double's sixteen bytes.
    store->bytes = length == LENGTH_LONGEST ? 10
                   : length == LENGTH_LONG  ? sizeof(double)
                                            : sizeof(float);
  } else {
    store->bytes = format_integer_bytes(length);
  }
  return kind != FORMAT_UNKNOWN;
}

// All of scanf's arguments are pointers.
static void *argument_at(size_t position, va_list arguments) {
  va_list rest;
  va_copy(rest, arguments);
  while (--position) (void)va_arg(rest, void *);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  return argument;
}

static char *beyond_room(const struct suspect *it) { return (char *)it->address + it->room; }

// A large block that was freed cannot be read; a store there faults, and is reported then.
static void add_suspect(struct suspects *suspects, struct suspect it) {
  if (!access_is_readable(beyond_room(&it), sizeof it.beyond)) return;
  bytes_copy(it.beyond, beyond_room(&it), sizeof it.beyond);
  suspects->list[suspects->count++] = it;
}

// At least 1. The list is no longer than the format needs, because the stack may be small.
static size_t most_suspects(const char *format) {
  size_t count = 1;
  for (size_t i = format ? check_string(format) : 0; i--;) count += format[i] == '%';
  return min_size(count, MAX_SUSPECTS);
}

// `longest` bounds the characters of one field.
static void find_suspects(struct suspects *suspects, const char *format, va_list arguments,
                          bool is_c99, size_t longest) {
  suspects->count = 0;
  if (!format) return;
  struct format_cursor cursor = {format, NARROW};
  size_t taken = 0;
  for (int assigned = 0; suspects->count < suspects->capacity && format_find_conversion(&cursor);) {
    size_t position = format_position(&cursor);
    struct store store;
    if (!parse_store(&cursor, is_c99, longest, &store)) return;
    if (!store.bytes) continue;
    assigned += store.is_counted;
    void *address = argument_at(position ?: ++taken, arguments);
    size_t room = access_room(address, store.bytes);
    if (room < store.bytes)
      add_suspect(suspects, (struct suspect){address, room, assigned, .store = store});
  }
}

// Returns the format to give to libc.
static const char *bound_strings(struct suspects *suspects, const char *format) {
  const char *rest = format;
  size_t length = 0;
  for (struct suspect *it = suspects->list; it < suspects->list + suspects->count; it++) {
    if (!it->store.string_unit) continue;
    length += text_format(suspects->format + length, FORMAT_BYTES - length, "%.*s%zu",
                          (int)(it->store.width - rest), rest,
                          max_size(it->room / it->store.string_unit, 1));
    rest = it->store.width_end;
  }
  if (rest == format) return format;
  length += text_format(suspects->format + length, FORMAT_BYTES - length, "%s", rest);
  return length < FORMAT_BYTES - 1 ? suspects->format : format;
}

// The result does not tell whether the call came as far as a %n.
static bool was_stored(const struct suspect *it, int result) {
  if (it->store.is_counted) return it->result_if_stored <= result;
  size_t past_room = min_size(it->store.bytes - it->room, sizeof it->beyond);
  return !bytes_equal(beyond_room(it), it->beyond, past_room);
}

static int check_suspects(const struct suspects *suspects, int result) {
  for (const struct suspect *it = suspects->list; it < suspects->list + suspects->count; it++) {
    if (!was_stored(it, result)) continue;
    size_t bytes = it->store.bytes;
    if (it->store.string_unit == NARROW) bytes = REAL(strlen)(it->address) + 1;
    if (it->store.string_unit == WIDE) bytes = (REAL(wcslen)(it->address) + 1) * WIDE;
    if (bytes <= it->room) continue;
    bytes_copy(beyond_room(it), it->beyond, sizeof it->beyond);
    report_access(it->address, bytes, it->room, ACCESS_WRITE);
  }
  return result;
}

#define SCAN(real, is_c99, source, longest)                                                     \
  ({                                                                                            \
    struct suspects suspects;                                                                   \
    suspects.capacity = most_suspects(format);                                                  \
    struct suspect list[suspects.capacity];                                                     \
    suspects.list = list;                                                                       \
    find_suspects(&suspects, format, arguments, is_c99, longest);                               \
    check_suspects(&suspects, REAL(real)(source, bound_strings(&suspects, format), arguments)); \
  })

// glibc measures the whole text of sscanf first.
#define SCANF_FAMILY(prefix, is_c99)                                                              \
  VARIADIC_PAIR(prefix##fscanf, prefix##vfscanf,                                                  \
                (check_stream(stream), SCAN(prefix##vfscanf, is_c99, stream, MAX_STREAM_STRING)), \
                FILE *stream, const char *format)                                                 \
  VARIADIC_PAIR(prefix##scanf, prefix##vscanf,                                                    \
                SCAN(prefix##vfscanf, is_c99, stdin, MAX_STREAM_STRING), const char *format)      \
  VARIADIC_PAIR(prefix##sscanf, prefix##vsscanf,                                                  \
                SCAN(prefix##vsscanf, is_c99, text, check_string(text)), const char *text,        \
                const char *format)

SCANF_FAMILY(, false)
SCANF_FAMILY(__isoc99_, true)
#if __GLIBC_PREREQ(2, 38)
SCANF_FAMILY(__isoc23_, true)
#endif
