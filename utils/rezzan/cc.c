// rezzan-cc and rezzan-c++: plain clang with the sanitizer, for unit tests and other fuzzers.

#include <errno.h>

#include "cc/plan.h"
#include "common/message.h"
#include "common/paths.h"

int main(int argc, char **argv) {
  bool is_cxx = has_suffix(program_invocation_short_name, "++");
  const char *clang = is_cxx ? PASS_LLVM_BINDIR "/clang++" : PASS_LLVM_BINDIR "/clang";
  if (!paths_is_program(clang)) {
    message_error("cannot find '%s', which the ReZZan pass was built for", clang);
    fail_with_hint("install it: sudo apt-get install clang-%d", PASS_LLVM_VERSION);
  }

  struct plan_request request = {
      .arguments = argv + (argc > 0),
      .mode = settings_get()->use_rezzan == REZZAN_LITE ? REZZAN_LITE : REZZAN_FULL,
  };
  struct invocation invocation = invocation_parse(request.arguments);
  struct plan plan = plan_make(&invocation, &request);
  plan_execute(&plan, clang, clang);
}
