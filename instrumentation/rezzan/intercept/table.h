// Interceptors that fit in a line: the function's signature, and what it does with each pointer.
//
//   CHECKED(int, stat, (const char *path, struct stat *status), (path, status),
//           PATH(path); FILLS(status))
#pragma once

#include "rezzan/intercept/landing.h"

#define UNPACK(...) __VA_ARGS__

#define CHECKED(type, name, parameters, arguments, checks) \
  INTERCEPTOR(type, name, UNPACK parameters) {             \
    checks;                                                \
    return REAL(name) arguments;                           \
  }

// For a function that stores a string of at most `size` bytes at `to`, and may return that.
#define GIVES_TEXT(type, name, parameters, arguments, size, checks) \
  INTERCEPTOR(type, name, UNPACK parameters) {                      \
    checks;                                                         \
    size_t capacity = size;                                         \
    STORES(to, capacity);                                           \
    type result = REAL(name) arguments;                             \
    return result == to ? to_output.landing.destination : result;   \
  }

// For a function that stores as many bytes at `to` as it returns, and at most `size`.
#define GIVES_COUNT(type, name, parameters, arguments, checks) \
  INTERCEPTOR(type, name, UNPACK parameters) {                 \
    checks;                                                    \
    struct landing landing = landing_open(to, size);           \
    to = landing.start;                                        \
    size = landing.size;                                       \
    type result = REAL(name) arguments;                        \
    LANDING_CLOSE(&landing, (ssize_t)result < 0 ? 0 : result); \
    return result;                                             \
  }

// Judged before the call.
#define READS(pointer) check_offered(pointer, sizeof *(pointer), ACCESS_READ)
#define UPDATES(pointer) check_offered(pointer, sizeof *(pointer), ACCESS_WRITE)
#define STRING(text) check_offered_string(text, UNLIMITED)
#define PATH(path) check_offered_string(path, PATH_MAX)

// Judged after it, by the items that it stored: FILLS has one, STORES at most `count`. They may
// change their arguments, to lead the call to a landing.
#define FILLS(pointer) FILLS_BYTES(pointer, sizeof *(pointer))
#define FILLS_BYTES(pointer, bytes) OUTPUT(pointer, bytes, bytes)
#define STORES(list, count)                                                        \
  OUTPUT(list, (count) > 0 ? to_bytes(count, sizeof *(list)) : 0, sizeof *(list)); \
  if (landing_is_diverted(&list##_output.landing))                                 \
  (count) = list##_output.landing.size / sizeof *(list)

#define OUTPUT(pointer, bytes, item_bytes)                                                 \
  struct output pointer##_output                                                           \
      __attribute__((cleanup(output_close))) = {landing_open(pointer, bytes), item_bytes}; \
  (pointer) = pointer##_output.landing.start

struct output {
  struct landing landing;
  size_t item_bytes;
};

SPECIALIZED void output_close(const struct output *output) {
  LANDING_CLOSE(&output->landing, landing_extent(&output->landing, output->item_bytes));
}
