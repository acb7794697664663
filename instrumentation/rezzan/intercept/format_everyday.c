// Most printf formats hold only integers and whole strings. One quick scan proves that, measures
// the format and tells which arguments are strings; any other format goes to the full parser.

#include <emmintrin.h>

#include "rezzan/intercept/format.h"

// What a character does after a percent sign; 0 for all that is not everyday.
enum {
  GOES_ON = 1,
  CHANGES_STRING = 2,  // Cuts it short, or makes it wide.
  ENDS_WORD = 4,
  ENDS_STRING = 8,
};

// clang-format off
static const uint8_t roles[256] = {
    ['0' ... '9'] = GOES_ON, ['-'] = GOES_ON, ['+'] = GOES_ON, ['#'] = GOES_ON, [' '] = GOES_ON,
    ['h'] = GOES_ON,
    ['.'] = GOES_ON | CHANGES_STRING, ['l'] = GOES_ON | CHANGES_STRING,
    ['z'] = GOES_ON | CHANGES_STRING,
    ['c'] = ENDS_WORD, ['d'] = ENDS_WORD, ['i'] = ENDS_WORD, ['o'] = ENDS_WORD, ['p'] = ENDS_WORD,
    ['u'] = ENDS_WORD, ['x'] = ENDS_WORD, ['X'] = ENDS_WORD,
    ['s'] = ENDS_STRING,
};
// clang-format on

// A bit for each percent sign or terminator in an aligned vector, which never crosses a page.
SPECIALIZED unsigned stops_in(const __m128i *vector) {
  return _mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(*vector, _mm_set1_epi8('%')),
                                        _mm_cmpeq_epi8(*vector, _mm_setzero_si128())));
}

// Returns the terminator of an everyday format, or NULL. Bit N of `*strings` is for argument N.
SPECIALIZED const void *scan(const char *format, uint64_t *strings) {
  unsigned skipped = (uintptr_t)format % sizeof(__m128i);
  const __m128i *vector = (const __m128i *)(format - skipped);
  unsigned stops = stops_in(vector) >> skipped << skipped;
  for (uint64_t argument = 1; argument; argument <<= 1) {
    while (!stops) stops = stops_in(++vector);
    const uint8_t *at = (const uint8_t *)vector + __builtin_ctz(stops);
    stops &= stops - 1;
    if (!*at) return at;
    unsigned seen = 0;
    do seen |= roles[*++at];
    while (roles[*at] & GOES_ON);
    if ((seen & ~GOES_ON) == ENDS_STRING)
      *strings |= argument;
    else if (!(seen & ENDS_WORD))
      break;
  }
  return NULL;
}

SPECIALIZED struct format_facts check(const char *format, va_list arguments,
                                      const void *destination) {
  uint64_t strings = 0;
  bool may_be_everyday = format && options.check_printf && !format_is_extended;
  const void *terminator = may_be_everyday ? scan(format, &strings) : NULL;
  if (!terminator) return format_check_narrow(format, arguments, destination);
  check_read_through(format, terminator, NARROW);
  size_t clearance = format_clearance(UNLIMITED, destination, format, terminator);
  if (strings) {
    va_list rest;
    va_copy(rest, arguments);
    for (; strings; strings >>= 1) {
      const char *text = va_arg(rest, const char *);
      if ((strings & 1) && text)
        clearance = format_clearance(clearance, destination, text, text + check_string(text));
    }
    va_end(rest);
  }
  return (struct format_facts){clearance, false};
}

void format_check(const char *format, va_list arguments) { check(format, arguments, NULL); }

struct format_facts format_check_for(const void *destination, const char *format,
                                     va_list arguments) {
  return check(format, arguments, destination);
}
