// A library that is opened with RTLD_DEEPBIND binds to libc's own malloc and free, while libc calls
// ours, so its first strdup would cross the two heaps. Before the first such library, libc's symbol
// table is therefore made to lead to us, for the functions that must not be passed by.

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/cookie.h"
#include "rezzan/fatal.h"
#include "rezzan/interpose.h"
#include "rezzan/malloc.h"
#include "rezzan/modules.h"
#include "rezzan/trace.h"

static const char redirected[][24] = {"malloc",
                                      "calloc",
                                      "realloc",
                                      "reallocarray",
                                      "free",
                                      "memalign",
                                      "valloc",
                                      "aligned_alloc",
                                      "pvalloc",
                                      "posix_memalign",
                                      "malloc_usable_size",
                                      "longjmp",
                                      "_longjmp",
                                      "siglongjmp",
                                      "__longjmp_chk",
                                      "setcontext",
                                      "swapcontext",
                                      "sigaltstack"};

static void redirect(const char *name, const char *path) {
  uintptr_t ours = (uintptr_t)dlsym(RTLD_DEFAULT, name);
  Elf64_Sym *symbol = real_symbol_in("libc.so.6", name);
  struct segment table;
  if (!symbol || !trace_is_runtime(ours) || !modules_find_segment((uintptr_t)symbol, &table))
    return;
  size_t bytes = table.range.end - table.range.begin;
  if (raw_syscall(SYS_mprotect, table.range.begin, bytes, table.protection | PROT_WRITE) != 0)
    fatal("cannot open '%s' with RTLD_DEEPBIND: libc's symbols cannot be changed", path);
  symbol->st_value = ours - table.bias;
  raw_syscall(SYS_mprotect, table.range.begin, bytes, table.protection);
}

static void prepare_deep_binding(const char *path) {
  static _Atomic bool is_prepared;
  if (is_prepared || malloc_is_replaced()) return;
  for (size_t i = 0; i < COUNT_OF(redirected); i++) redirect(redirected[i], path);
  // The library also binds to the C++ library's own operator new, which calls malloc.
  options.alloc_dealloc_mismatch = false;
  is_prepared = true;
}

// The loader searches by the return address, so this leaves by a jump.
INTERPOSE void *dlopen(const char *path, int flags) {
  if (path && (flags & RTLD_DEEPBIND)) prepare_deep_binding(path);
  if (path) cookie_before_loading();
  __attribute__((musttail)) return REAL(dlopen)(path, flags);
}
