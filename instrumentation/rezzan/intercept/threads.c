// Threads, their attributes, and semaphores.

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>

#include "rezzan/intercept/table.h"

// clang-format off
#define GETS(object, attribute, type)                                                              \
  CHECKED(int, pthread_##object##_get##attribute, (const pthread_##object##_t *from, type *value), \
          (from, value), READS(from); UPDATES(value))

GETS(attr, detachstate, int)
GETS(attr, guardsize, size_t)
GETS(attr, inheritsched, int)
GETS(attr, schedparam, struct sched_param)
GETS(attr, schedpolicy, int)
GETS(attr, scope, int)
GETS(attr, stacksize, size_t)
GETS(barrierattr, pshared, int)
GETS(condattr, clock, clockid_t)
GETS(condattr, pshared, int)
GETS(mutexattr, prioceiling, int)
GETS(mutexattr, protocol, int)
GETS(mutexattr, pshared, int)
GETS(mutexattr, robust, int)
GETS(mutexattr, type, int)
GETS(rwlockattr, kind_np, int)
GETS(rwlockattr, pshared, int)

CHECKED(int, pthread_attr_getstack, (const pthread_attr_t *from, void **start, size_t *size),
        (from, start, size), READS(from); UPDATES(start); UPDATES(size))
CHECKED(int, pthread_attr_getaffinity_np, (const pthread_attr_t *from, size_t size, cpu_set_t *set),
        (from, size, set), READS(from); check_offered(set, size, ACCESS_WRITE))

CHECKED(int, pthread_getcpuclockid, (pthread_t id, clockid_t *clock), (id, clock), FILLS(clock))
CHECKED(int, pthread_getschedparam, (pthread_t id, int *policy, struct sched_param *priority),
        (id, policy, priority), UPDATES(policy); UPDATES(priority))
CHECKED(int, pthread_getname_np, (pthread_t id, char *to, size_t size), (id, to, size),
        STORES(to, size))
CHECKED(int, pthread_setname_np, (pthread_t id, const char *name), (id, name), STRING(name))
CHECKED(int, pthread_setcancelstate, (int state, int *old), (state, old), UPDATES(old))
CHECKED(int, pthread_setcanceltype, (int type, int *old), (type, old), UPDATES(old))

// In freed memory a mutex looks locked, so the error would show as a hang.
CHECKED(int, pthread_mutex_lock, (pthread_mutex_t *mutex), (mutex),
        check_write(mutex, sizeof *mutex))

CHECKED(int, sem_getvalue, (sem_t *semaphore, int *value), (semaphore, value),
        READS(semaphore); UPDATES(value))
CHECKED(int, sem_timedwait, (sem_t *semaphore, const struct timespec *deadline),
        (semaphore, deadline), READS(deadline))
CHECKED(int, sem_unlink, (const char *name), (name), STRING(name))
// clang-format on

INTERCEPTOR(sem_t *, sem_open, const char *name, int flags, ...) {
  STRING(name);
  if (!(flags & O_CREAT)) return REAL(sem_open)(name, flags);
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = va_arg(arguments, mode_t);
  unsigned value = va_arg(arguments, unsigned);
  va_end(arguments);
  return REAL(sem_open)(name, flags, mode, value);
}
