// rezzan-cc and rezzan-c++: plain clang with the sanitizer, for unit tests and other fuzzers.

#include <errno.h>

#include "cc/plan.h"
#include "common/message.h"
#include "common/paths.h"

// The driver would add libFuzzer's own memcmp and strcmp, which displace the checked ones. So we
// link the rest of libFuzzer ourselves, first, as the driver does.
static void link_libfuzzer(struct string_list *arguments, bool is_cxx) {
  struct string_list amended = {0};
  string_list_add(&amended, "-Wl,--whole-archive," LIBFUZZER ",--no-whole-archive");
  string_list_add_all(&amended, arguments->items);
  string_list_add_split(&amended, "-fno-sanitize=fuzzer -fsanitize=fuzzer-no-link", " ");
  if (!is_cxx) string_list_add(&amended, "-lstdc++");
  string_list_free(arguments);
  *arguments = amended;
}

int main(int argc, char **argv) {
  bool is_cxx = has_suffix(program_invocation_short_name, "++");
  const char *clang = is_cxx ? PASS_LLVM_BINDIR "/clang++" : PASS_LLVM_BINDIR "/clang";
  if (!paths_is_program(clang)) {
    message_error("cannot find '%s', which the ReZZan pass was built for", clang);
    fail_with_hint("install it: sudo apt-get install clang-%d", PASS_LLVM_VERSION);
  }

  struct plan_request request = {
      .mode = settings_get()->use_rezzan == REZZAN_LITE ? REZZAN_LITE : REZZAN_FULL,
      .is_cxx = is_cxx,
  };
  struct invocation invocation = invocation_parse(argv + (argc > 0));
  struct plan plan = plan_make(&invocation, &request);
  if (invocation.link == LINK_PROGRAM &&
      string_list_contains(&invocation.sanitizers.others, "fuzzer"))
    link_libfuzzer(&plan.arguments, is_cxx);
  plan_execute(&plan, clang, clang);
}
