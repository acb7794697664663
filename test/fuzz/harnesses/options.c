// Fuzzes the parser of afl-fuzz's command line, with glibc's getopt as the judge. The input is the
// arguments, one a line.
#include "fuzz/options.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/alloc.h"

// Every option of 4.04c to 5.02c.
static const char ENGINE_OPTIONS[] =
    "+:a:Ab:B:c:CdDe:E:f:F:g:G:hi:I:K:l:L:m:M:nNo:Op:P:QRs:S:t:T:uUV:w:WXx:YzZ";

static bool same(const char *left, const char *right) {
  return left && right ? equals(left, right) : left == right;
}

// The engine must find in the arguments that it gets what we found, and never our -P.
static void compare_with_getopt(const struct options *options) {
  const struct string_list *arguments = &options->engine_arguments;
  const char *values[256] = {0};
  optind = 0;
  for (int letter;
       (letter = getopt((int)arguments->count, arguments->items, ENGINE_OPTIONS)) != -1;) {
    // The engine gives up at a bad option, and its releases disagree about -L.
    if (letter == '?' || letter == ':' || letter == 'L') return;
    assert(letter != 'P' || !same(optarg, "profile"));
    values[letter == 'M' ? 'S' : letter] = optarg ? optarg : "";
  }
  assert(same(options->seeds, values['i']) && same(options->output, values['o']));
  assert(same(options->input_file, values['f']) && same(options->extension, values['e']));
  assert(same(options->instance, values['S']) && options->keeps_input_file == !!values['N']);
  char *const *argument = options->target_arguments;
  for (size_t i = optind + 1; i < arguments->count; i++)
    assert(same(*argument++, arguments->items[i]));
  assert(!*argument);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  char *text = checked_format("%.*s", (int)size, data);
  struct string_list given = {0};
  string_list_add(&given, "afl-fuzz");
  for (char *rest = text; rest;) string_list_add(&given, strsep(&rest, "\n"));

  struct options options = options_parse(given.items);
  compare_with_getopt(&options);
  if (!options.wants_profile) {
    assert(options.engine_arguments.count == given.count);
    for (size_t i = 0; i < given.count; i++)
      assert(equals(options.engine_arguments.items[i], given.items[i]));
  }
  string_list_free(&options.engine_arguments);
  string_list_free(&given);
  free(text);
  return 0;
}
