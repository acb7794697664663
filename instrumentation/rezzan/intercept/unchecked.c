// A program that defines a function of libc may pass calls on to __interceptor_NAME, as under ASan.
// The build gives every interceptor that name too. Here are ASan's names for the functions in which
// we check nothing; an interceptor's name replaces the one here.

#include "rezzan/intercept/intercept.h"

// None of these takes a real number, and a jump leaves the stack alone, so one type serves all.
typedef long any_function(long, long, long, long, long, long);

#define PASSES_ON(name)                                                                     \
  INTERCEPTOR(long, __interceptor_##name, long a, long b, long c, long d, long e, long f) { \
    REAL_SLOT(real, name);                                                                  \
    any_function *function = real.address ?: real_resolve(&real);                           \
    __attribute__((musttail)) return function(a, b, c, d, e, f);                            \
  }

// clang-format off
PASSES_ON(__cxa_atexit) PASSES_ON(__libc_memalign) PASSES_ON(__overflow) PASSES_ON(__uflow)
PASSES_ON(__underflow) PASSES_ON(__woverflow) PASSES_ON(__wuflow) PASSES_ON(__wunderflow)
PASSES_ON(_exit) PASSES_ON(_obstack_begin) PASSES_ON(_obstack_begin_1) PASSES_ON(_obstack_newchunk)
PASSES_ON(bsearch) PASSES_ON(dlclose) PASSES_ON(endgrent) PASSES_ON(endpwent)
PASSES_ON(eventfd_write) PASSES_ON(fgetgrent) PASSES_ON(fgetpwent) PASSES_ON(fmemopen)
PASSES_ON(fopencookie) PASSES_ON(get_current_dir_name) PASSES_ON(getgrent) PASSES_ON(getgrgid)
PASSES_ON(gethostent) PASSES_ON(getmntent) PASSES_ON(getnetbyaddr) PASSES_ON(getnetent)
PASSES_ON(getprotobynumber) PASSES_ON(getprotoent) PASSES_ON(getpwent) PASSES_ON(getpwuid)
PASSES_ON(getusershell) PASSES_ON(getutent) PASSES_ON(getutid) PASSES_ON(getutline)
PASSES_ON(getutxent) PASSES_ON(getutxid) PASSES_ON(getutxline) PASSES_ON(ioctl) PASSES_ON(mallinfo)
PASSES_ON(malloc_stats) PASSES_ON(mallopt) PASSES_ON(mcheck) PASSES_ON(mcheck_pedantic)
PASSES_ON(mlock) PASSES_ON(mlockall) PASSES_ON(mprobe) PASSES_ON(munlock) PASSES_ON(munlockall)
PASSES_ON(pthread_join) PASSES_ON(pthread_mutex_unlock) PASSES_ON(ptsname)
PASSES_ON(sem_destroy) PASSES_ON(sem_init) PASSES_ON(sem_post) PASSES_ON(sem_trywait)
PASSES_ON(sem_wait) PASSES_ON(setgrent) PASSES_ON(setlinebuf) PASSES_ON(setpwent)
PASSES_ON(strerror) PASSES_ON(tsearch) PASSES_ON(ttyname) PASSES_ON(vfork)
    // clang-format on
