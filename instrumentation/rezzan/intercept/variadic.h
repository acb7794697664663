// Defining a function that takes `...` together with its twin that takes a va_list.
#pragma once

#include <stdarg.h>

#include "rezzan/intercept/intercept.h"

// The parameters end with `format`, and the expression `call` finds the rest in `arguments`.
#define VARIADIC_PAIR(name, list_name, call, ...)                              \
  INTERCEPTOR(int, list_name, __VA_ARGS__, va_list arguments) { return call; } \
  INTERCEPTOR(int, name, __VA_ARGS__, ...) {                                   \
    va_list arguments;                                                         \
    va_start(arguments, format);                                               \
    int result = call;                                                         \
    va_end(arguments);                                                         \
    return result;                                                             \
  }
