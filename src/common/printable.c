#include "common/printable.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "common/alloc.h"

// The length of the character at `text`, or 0 if it must be escaped. A terminal also obeys the
// controls from 0x80 to 0x9f, as bytes or in UTF-8.
static size_t printable_bytes(const char *text, size_t available) {
  wchar_t character = 0;
  size_t bytes = mbrtowc(&character, text, available, &(mbstate_t){0});
  return bytes <= available && character != '\\' && iswprint(character) ? bytes : 0;
}

const char *printable(const char *text, size_t limit, char *result) {
  static locale_t utf8;
  if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t previous = uselocale(utf8);
  // A copy, because the target may be changing the text.
  char *copy = checked_format("%.*s", (int)limit, text), *end = result;
  for (size_t at = 0, length = strlen(copy); at < length;) {
    size_t bytes = printable_bytes(copy + at, length - at);
    if (bytes)
      end = mempcpy(end, copy + at, bytes);
    else
      end += snprintf(end, PRINTABLE_GROWTH + 1, "\\x%02x", (unsigned char)copy[at]);
    at += bytes ? bytes : 1;
  }
  *end = '\0';
  free(copy);
  uselocale(previous);
  return result;
}
