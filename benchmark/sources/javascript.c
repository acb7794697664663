// Runs a script in a fresh Duktape heap.

#include <duktape.h>

#include "process.h"

long process(const unsigned char *data, size_t size) {
  duk_context *context = duk_create_heap_default();
  if (!context) return -1;
  duk_size_t length = 0;
  int failed = duk_peval_lstring(context, (const char *)data, size);
  duk_safe_to_lstring(context, -1, &length);
  duk_destroy_heap(context);
  return failed ? -1 : (long)length;
}
