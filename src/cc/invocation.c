#include "cc/invocation.h"

#include <stdlib.h>

#include "cc/response_file.h"
#include "common/alloc.h"

// What is known only while the arguments are read.
struct parser {
  struct invocation *result;
  const char *language;  // From the last -x; NULL if the suffix decides.
  bool stops_before_link;
  bool has_link_inputs;
  bool shared;
  bool relocatable;
  bool static_cxx_library;
  bool without_cxx_library;
  const char *foreign_width;
  const char *foreign_triple;
  const char *legacy_manager;
  const char *passes_disabled;
};

// `words` has a space before and after each word.
static bool is_one_of(const char *argument, const char *words) {
  size_t length = strlen(argument);
  if (!length || strchr(argument, ' ')) return false;
  for (const char *at = words + 1; (at = strstr(at, argument)); at++)
    if (at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}

static bool takes_next_argument(const char *option) {
  return is_one_of(
      option,
      " -A -B -D -F -G -I -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xassembler -Xclang -Xlinker"
      " -Xpreprocessor -arch -cxx-isystem -dependency-dot -dependency-file -e -idirafter "
      "-iframework"
      " -imacros -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem"
      " -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -l -mllvm -o"
      " -resource-dir -rpath -serialize-diagnostics -target -u -working-directory -x -z --config"
      " --define-macro --for-linker --imacros --include --include-directory --language"
      " --library-directory --output --param --prefix --serialize-diagnostics --std --sysroot"
      " --undefine-macro ");
}

static bool is_header(const char *path, const char *language) {
  const char *suffix = strrchr(path, '.');
  return language ? has_suffix(language, "-header")
                  : suffix && is_one_of(suffix, " .h .H .hh .hpp .hxx ");
}

static void parse_input(struct parser *parser, const char *path) {
  parser->result->has_inputs = true;
  string_list_add(&parser->result->link_words, path);
  parser->has_link_inputs |= !is_header(path, parser->language);
}

static void parse_linker_arguments(struct parser *parser, const char *list) {
  struct string_list words = {0};
  string_list_add_split(&words, list, ",");
  for (size_t i = 0; i < words.count; i++) {
    parser->relocatable |= is_one_of(words.items[i], " -r -i -Ur --relocatable ");
    parser->shared |= is_one_of(words.items[i], " -shared --shared -Bshareable ");
  }
  string_list_add_all(&parser->result->link_words, words.items);
  string_list_free(&words);
  parser->result->has_inputs = parser->has_link_inputs = true;
}

static void parse_library(struct parser *parser, const char *name) {
  char *word = checked_format("-l%s", name);
  parse_input(parser, word);
  parser->has_link_inputs = true;
  free(word);
}

static void parse_triple(struct parser *parser, const char *triple) {
  bool native = (after_prefix(triple, "x86_64-") || after_prefix(triple, "amd64-")) &&
                (has_suffix(triple, "-linux") || has_suffix(triple, "-linux-gnu"));
  parser->foreign_triple = native ? NULL : triple;
}

static void parse_language(struct parser *parser, const char *language) {
  parser->language = equals(language, "none") ? NULL : language;
}

static void parse_pass_manager(struct parser *parser, const char *option) {
  if (is_one_of(option, " -flegacy-pass-manager -fno-experimental-new-pass-manager "))
    parser->legacy_manager = option;
  else if (is_one_of(option, " -fno-legacy-pass-manager -fexperimental-new-pass-manager "))
    parser->legacy_manager = NULL;
}

static void parse_option_with_value(struct parser *parser, const char *option, const char *value) {
  if (is_one_of(option, " -x --language "))
    parse_language(parser, value);
  else if (is_one_of(option, " -Xlinker --for-linker "))
    parse_linker_arguments(parser, value);
  else if (equals(option, "-l"))
    parse_library(parser, value);
  else if (is_one_of(option, " -L --library-directory "))
    string_list_add(&parser->result->library_folders, value);
  else if (equals(option, "-target"))
    parse_triple(parser, value);
  else if (equals(option, "-Xclang") &&
           is_one_of(value,
                     " -disable-llvm-passes -disable-llvm-optzns -flegacy-pass-manager"
                     " -fno-experimental-new-pass-manager "))
    parser->passes_disabled = value;
}

// Returns whether `option` is one of those that carry their value in the same argument.
static bool parse_joined_option(struct parser *parser, const char *option) {
  const char *value;
  if ((value = after_prefix(option, "-Wl,")))
    parse_linker_arguments(parser, value);
  else if ((value = after_prefix(option, "-l")))
    parse_library(parser, value);
  else if ((value = after_prefix(option, "-L")))
    string_list_add(&parser->result->library_folders, value);
  else if ((value = after_prefix(option, "-x")) || (value = after_prefix(option, "--language=")))
    parse_language(parser, value);
  else if ((value = after_prefix(option, "--target=")))
    parse_triple(parser, value);
  else if ((value = after_prefix(option, "-flto=")))
    parser->result->avoids_full_lto = equals(value, "thin");
  return value;
}

static void parse_flag(struct parser *parser, const char *flag) {
  struct invocation *result = parser->result;
  if (is_one_of(flag,
                " -c -E -M -MM -S -emit-ast -fsyntax-only --analyze --assemble --compile"
                " --dependencies --precompile --preprocess --user-dependencies "))
    parser->stops_before_link = true;
  else if (is_one_of(flag, " -shared --shared "))
    parser->shared = true;
  else if (equals(flag, "-r"))
    parser->relocatable = true;
  else if (is_one_of(flag, " -static --static -static-pie "))
    result->static_link = flag;
  else if (equals(flag, "-static-libstdc++"))
    parser->static_cxx_library = true;
  else if (is_one_of(flag, " -nostdlib++ -nostdlib -nodefaultlibs "))
    parser->without_cxx_library = true;
  else if (takes_next_argument(flag))
    result->without_value = flag;
  else if (is_one_of(flag, " -m16 -m32 -mx32 -m64 "))
    parser->foreign_width = equals(flag, "-m64") ? NULL : flag;
  else if (is_one_of(flag, " -flto -fno-lto "))
    result->avoids_full_lto = equals(flag, "-fno-lto");
  else
    parse_pass_manager(parser, flag);
}

static enum link_kind link_kind(const struct parser *parser) {
  if (parser->stops_before_link || !parser->has_link_inputs) return LINK_NOTHING;
  if (parser->relocatable) return LINK_RELOCATABLE;
  return parser->shared ? LINK_SHARED : LINK_PROGRAM;
}

// Copies `given`, which ends with NULL, to the invocation's arguments, less what is meant for ASan.
static void take_sanitizer_flags(struct invocation *result, char *const *given) {
  for (; given && *given; given++) {
    if (takes_next_argument(given[0]) && given[1]) {
      if (!equals(given[0], "-mllvm") || !sanitizer_flags_take_llvm(&result->sanitizers, given[1]))
        string_list_add_all(&result->arguments, (char *[]){given[0], given[1], NULL});
      given++;
      continue;
    }
    char *rest = sanitizer_flags_take(&result->sanitizers, *given);
    if (rest) string_list_add(&result->arguments, rest);
    free(rest);
  }
}

struct invocation invocation_parse(char *const *arguments) {
  struct invocation result = {0};
  struct parser parser = {.result = &result};
  struct string_list expanded = {0};
  response_files_expand(&expanded, arguments);
  take_sanitizer_flags(&result, expanded.items);
  string_list_free(&expanded);
  for (size_t i = 0; i < result.arguments.count; i++) {
    const char *argument = result.arguments.items[i];
    if (argument[0] != '-' || !argument[1])
      parse_input(&parser, argument);
    else if (takes_next_argument(argument) && i + 1 < result.arguments.count)
      parse_option_with_value(&parser, argument, result.arguments.items[++i]);
    else if (!parse_joined_option(&parser, argument))
      parse_flag(&parser, argument);
  }
  result.link = link_kind(&parser);
  result.has_static_cxx_library = parser.static_cxx_library && !parser.without_cxx_library;
  result.has_language = parser.language;
  result.foreign_target = parser.foreign_width ?: parser.foreign_triple;
  result.without_plugins = parser.legacy_manager ?: parser.passes_disabled;
  return result;
}
