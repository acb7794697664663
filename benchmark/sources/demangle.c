// What cxxfilt does to its input, as a function: demangles each word with libiberty.

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "process.h"

// From libiberty's demangle.h, which exists only once binutils is unpacked.
char *cplus_demangle(const char *mangled, int options);
enum { DMGL_PARAMS = 1, DMGL_ANSI = 2, DMGL_VERBOSE = 8 };

long process(const unsigned char *data, size_t size) {
  static char word[32767];
  size_t length = 0;
  long total = 0;
  for (size_t i = 0; i <= size; i++) {
    int c = i < size ? data[i] : ' ';
    if ((isalnum(c) || c == '_' || c == '$' || c == '.') && length < sizeof word - 1) {
      word[length++] = (char)c;
    } else if (length) {
      word[length] = '\0';
      char *name = cplus_demangle(word, DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE);
      total += (long)(name ? strlen(name) : length);
      free(name);
      length = 0;
    }
  }
  return total;
}
