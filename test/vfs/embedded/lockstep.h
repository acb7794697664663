// Makes each call twice, in the VFS and in the kernel, and compares what comes back.
//
// The VFS works in the folder "virtual" and the kernel in its twin "real". This process's real
// descriptors, working directory and umask are the kernel's side.
#pragma once

#include "embedded.h"

#include <setjmp.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { DATA_BYTES = 72 << 10, USUAL_FDS = 12 };

// All that a call may write to. Both sides start from the same bytes, and must leave the same.
struct results {
  struct stat status;
  struct msghdr header;
  struct sockaddr_storage address;
  socklen_t length;
  off_t offsets[2];
  int fds[2];
  _Alignas(8) char small[256];
  _Alignas(8) char data[DATA_BYTES];
};

extern struct results out;
extern char noise[2 * DATA_BYTES];
extern char *cliff;  // Readable and writable below, inaccessible from here on.
extern char virtual_root[PATH_MAX], real_root[PATH_MAX];
extern jmp_buf round_end;  // Where a bail leads.

extern bool is_virtual_only;  // Calls are not made in the kernel, and seem to fail.

// Takes out of a result whatever may rightly differ, and returns the result.
typedef long normalizer(long result, struct results *results, bool is_virtual);

normalizer normalize_status;

long lockstep(const char *name, const struct call *call, normalizer *normalize);
#define BOTH(name, ...) lockstep(#name, CALL(name, __VA_ARGS__), NULL)
#define BOTH_WITH(normalize, name, ...) lockstep(#name, CALL(name, __VA_ARGS__), normalize)

// For calls whose arguments differ between the sides.
long lockstep_pair(const char *name, const struct call *ours, const struct call *theirs,
                   normalizer *normalize);

_Noreturn void lockstep_bailed(const char *name);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
void lockstep_start(void);
void lockstep_begin_round(uint64_t seed);
void lockstep_report(void);

uint64_t below(uint64_t limit);
#define ONE_IN(n) (below(n) == 0)
#define ANY_OF(...) ((const long[]){__VA_ARGS__}[below(COUNT_OF(((const long[]){__VA_ARGS__})))])
#define MAYBE(n, flag) (ONE_IN(n) ? (flag) : 0)

int any_fd(void);                  // Usually an open one.
int any_fd_of(const char *label);  // Usually one with `label` in its /proc link.
size_t any_size(void);
const char *any_data(void);

typedef void step(void);

void file_step(void);
void name_step(void);
void descriptor_step(void);
void event_step(void);
void local_socket_step(void);
void loopback_step(void);
void sockets_begin_round(void);
