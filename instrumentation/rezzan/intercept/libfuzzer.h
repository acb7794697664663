// libFuzzer learns the operands of comparisons through these hooks. Its own interceptors would call
// them, but would also displace ours, so rezzan-cc leaves those out.
#pragma once

#include <stddef.h>

#define HOOK(name, ...) \
  __attribute__((weak)) void __sanitizer_weak_hook_##name(void *caller, __VA_ARGS__)

HOOK(memcmp, const void *left, const void *right, size_t bytes, int result);
HOOK(strcmp, const char *left, const char *right, int result);
HOOK(strncmp, const char *left, const char *right, size_t count, int result);
HOOK(strcasecmp, const char *left, const char *right, int result);
HOOK(strncasecmp, const char *left, const char *right, size_t count, int result);
HOOK(strstr, const char *text, const char *part, char *result);
HOOK(strcasestr, const char *text, const char *part, char *result);
HOOK(memmem, const void *block, size_t bytes, const void *part, size_t part_bytes, void *result);

// Yields `call`, after passing it with the other arguments to the hook, if the program has one.
#define TELL_LIBFUZZER(name, call, ...)                                                \
  ({                                                                                   \
    __auto_type result_ = call;                                                        \
    if (__builtin_expect(!!__sanitizer_weak_hook_##name, 0))                           \
      __sanitizer_weak_hook_##name(__builtin_return_address(0), __VA_ARGS__, result_); \
    result_;                                                                           \
  })
