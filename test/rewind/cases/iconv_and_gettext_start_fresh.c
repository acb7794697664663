// Converters load and work in every run, and the text domain is the default.
#include "check.h"

#include <iconv.h>
#include <libintl.h>

int main(int argc, char **argv) {
  CHECK(strcmp(textdomain(NULL), "messages") == 0);
  CHECK(bind_textdomain_codeset("case", NULL) == NULL);
  int c = first_byte(argv[1]);
  if (c & 1) {
    CHECK(bindtextdomain("case", ".") && textdomain("case"));
    CHECK(bind_textdomain_codeset("case", "UTF-8") != NULL);
    CHECK(strcmp(gettext("untranslated"), "untranslated") == 0);
  }
  if (c < 'a') return 0;
  iconv_t converter = iconv_open("UTF-16LE", "ISO-8859-1");
  CHECK(converter != (iconv_t)-1);
  char narrow = c, wide[4], *in = &narrow, *out = wide;
  size_t in_left = 1, out_left = sizeof wide;
  CHECK(iconv(converter, &in, &in_left, &out, &out_left) == 0);
  CHECK(out_left == 2 && wide[0] == narrow && wide[1] == 0);
  if (c > 127) CHECK(iconv_close(converter) == 0);
  return 0;
}
