#include "fuzz/call_text.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "common/printable.h"
#include "control.h"

static const char *const SYSCALL_NAMES[CONTROL_SYSCALLS] = {
#include "syscall_names.inc"
};

const char *syscall_name(int32_t number, char buffer[SYSCALL_NAME_BYTES]) {
  if (number < 0) return "-";
  if (number < CONTROL_SYSCALLS && SYSCALL_NAMES[number]) return SYSCALL_NAMES[number];
  snprintf(buffer, SYSCALL_NAME_BYTES, "syscall_%d", number);
  return buffer;
}

struct name {
  uint32_t value;
  const char *text;
};

// clang-format off
#define N(constant) {constant, #constant}
#define NAMES(...) {__VA_ARGS__, {0, NULL}}
// clang-format on

// Only the flags that tell what is started.
static const struct name CLONE_FLAGS[] =
    NAMES(N(CLONE_VM), N(CLONE_THREAD), N(CLONE_VFORK), N(CLONE_UNTRACED), N(CLONE_PARENT),
          N(CLONE_NEWNS), N(CLONE_NEWUSER), N(CLONE_NEWPID), N(CLONE_NEWNET));
static const struct name MAP_FLAGS[] =
    NAMES(N(MAP_SHARED), N(MAP_PRIVATE), N(MAP_FIXED), N(MAP_ANONYMOUS), N(MAP_GROWSDOWN),
          N(MAP_LOCKED), N(MAP_HUGETLB));
static const struct name PROTECTIONS[] = NAMES(N(PROT_READ), N(PROT_WRITE), N(PROT_EXEC));
static const struct name FAMILIES[] =
    NAMES(N(AF_UNIX), N(AF_INET), N(AF_INET6), N(AF_NETLINK), N(AF_PACKET), N(AF_ALG));
static const struct name SOCKET_TYPES[] =
    NAMES(N(SOCK_STREAM), N(SOCK_DGRAM), N(SOCK_RAW), N(SOCK_SEQPACKET));
static const struct name REQUESTS[] =
    NAMES(N(TCGETS), N(TCSETS), N(TCSETSW), N(TIOCGWINSZ), N(TIOCGPGRP), N(TIOCSCTTY), N(FIONREAD),
          N(FIOASYNC), N(SIOCGIFCONF), N(SIOCGIFINDEX));
static const struct name COMMANDS[] =
    NAMES(N(F_SETFL), N(F_GETLK), N(F_SETLK), N(F_SETLKW), N(F_SETOWN), N(F_SETLEASE), N(F_NOTIFY),
          N(F_OFD_SETLK), N(F_OFD_SETLKW), N(F_SETPIPE_SZ), N(F_ADD_SEALS));
static const struct name OPTIONS[] =
    NAMES(N(PR_SET_PDEATHSIG), N(PR_SET_DUMPABLE), N(PR_SET_PTRACER), N(PR_SET_SECCOMP),
          N(PR_SET_TSC), N(PR_SET_MM), N(PR_SET_CHILD_SUBREAPER), N(PR_SET_SECUREBITS));
static const struct name ADVICE[] =
    NAMES(N(MADV_DONTNEED), N(MADV_FREE), N(MADV_REMOVE), N(MADV_DONTFORK), N(MADV_WIPEONFORK),
          N(MADV_MERGEABLE), N(MADV_HUGEPAGE));
static const struct name RESOURCES[] = NAMES(N(RLIMIT_CPU), N(RLIMIT_FSIZE), N(RLIMIT_DATA),
                                             N(RLIMIT_STACK), N(RLIMIT_NOFILE), N(RLIMIT_AS));

static void write_name(FILE *stream, const struct name *names, uint64_t value) {
  while (names->text && names->value != (uint32_t)value) names++;
  if (names->text)
    fputs(names->text, stream);
  else
    fprintf(stream, "%#" PRIx32, (uint32_t)value);
}

static void write_flags(FILE *stream, const struct name *names, uint64_t value) {
  for (const char *joint = ""; names->text; names++) {
    if (!(value & names->value)) continue;
    fprintf(stream, "%s%s", joint, names->text);
    joint = "|";
  }
}

static void write_path(FILE *stream, const char *path, size_t bytes) {
  char text[PRINTABLE_GROWTH * SCENE_TEXT_BYTES + 1];
  fprintf(stream, "\"%s\"", printable(path, bytes, text));
}

static void write_address(FILE *stream, const char *subject, size_t bytes) {
  union {
    sa_family_t family;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    char room[SCENE_TEXT_BYTES];
  } address = {.room = {0}};
  char host[INET6_ADDRSTRLEN];
  memcpy(&address, subject, bytes);
  if (address.family == AF_INET) {
    inet_ntop(AF_INET, &address.v4.sin_addr, host, sizeof host);
    fprintf(stream, "%s:%u", host, ntohs(address.v4.sin_port));
  } else if (address.family == AF_INET6) {
    inet_ntop(AF_INET6, &address.v6.sin6_addr, host, sizeof host);
    fprintf(stream, "[%s]:%u", host, ntohs(address.v6.sin6_port));
  } else if (address.family == AF_UNIX) {
    if (!address.local.sun_path[0]) address.local.sun_path[0] = '@';
    write_path(stream, address.local.sun_path, sizeof address.local.sun_path);
  } else {
    write_name(stream, FAMILIES, address.family);
  }
}

// Returns false if the call has no subject, or an empty one.
static bool write_subject(const struct scene *scene, FILE *stream) {
  size_t bytes = scene->subject_bytes < SCENE_TEXT_BYTES ? scene->subject_bytes : SCENE_TEXT_BYTES;
  uint64_t flags;
  if (scene->subject_kind == SUBJECT_PATH && bytes && scene->subject[0]) {
    write_path(stream, scene->subject, bytes);
  } else if (scene->subject_kind == SUBJECT_ADDRESS && bytes) {
    write_address(stream, scene->subject, bytes);
  } else if (scene->subject_kind == SUBJECT_CLONE_ARGUMENTS && bytes >= sizeof flags) {
    memcpy(&flags, scene->subject, sizeof flags);
    write_flags(stream, CLONE_FLAGS, flags);
  } else {
    return false;
  }
  return true;
}

static void write_signal(FILE *stream, uint64_t process, uint64_t number) {
  const char *name = sigabbrev_np((int)number);
  fprintf(stream, "pid %d, ", (int)process);
  if (name)
    fprintf(stream, "SIG%s", name);
  else
    fprintf(stream, "%d", (int)number);
}

static void write_request(FILE *stream, const uint64_t *arg, const struct name *names) {
  fprintf(stream, "%d, ", (int)arg[0]);
  write_name(stream, names, arg[1]);
}

static void write_numbers(const struct scene *scene, FILE *stream) {
  const uint64_t *arg = scene->arguments;
  switch (scene->syscall) {
    case SYS_clone: write_flags(stream, CLONE_FLAGS, arg[0]); break;
    case SYS_ioctl: write_request(stream, arg, REQUESTS); break;
    case SYS_fcntl: write_request(stream, arg, COMMANDS); break;
    case SYS_prctl: write_name(stream, OPTIONS, arg[0]); break;
    case SYS_madvise: write_name(stream, ADVICE, arg[2]); break;
    case SYS_mprotect: write_flags(stream, PROTECTIONS, arg[2]); break;
    case SYS_setrlimit: write_name(stream, RESOURCES, arg[0]); break;
    case SYS_prlimit64: write_name(stream, RESOURCES, arg[1]); break;
    case SYS_exit_group: fprintf(stream, "%d", (int)arg[0]); break;
    case SYS_kill: write_signal(stream, arg[0], arg[1]); break;
    case SYS_tgkill: write_signal(stream, arg[0], arg[2]); break;
    case SYS_mmap:
      fprintf(stream, "%" PRIu64 " bytes, ", arg[1]);
      write_flags(stream, MAP_FLAGS, arg[3]);
      break;
    case SYS_socket:
    case SYS_socketpair:
      write_name(stream, FAMILIES, arg[0]);
      fputs(", ", stream);
      write_name(stream, SOCKET_TYPES, arg[1] & ~(SOCK_CLOEXEC | SOCK_NONBLOCK));
      break;
    case SYS_fork:
    case SYS_vfork:
    case SYS_pause:
    case SYS_time:
    case SYS_gettimeofday:
    case SYS_getpid:
    case SYS_gettid:
    case SYS_setsid:
    case SYS_sync: break;
    default:
      // Mostly a descriptor. An address would tell nothing.
      if (arg[0] <= UINT32_MAX) fprintf(stream, "%d, ", (int)arg[0]);
      fputs("...", stream);
  }
}

void call_text_write(const struct scene *scene, FILE *stream) {
  char buffer[SYSCALL_NAME_BYTES];
  fputs(syscall_name(scene->syscall, buffer), stream);
  if (scene->syscall < 0) return;
  fputc('(', stream);
  if (!write_subject(scene, stream)) write_numbers(scene, stream);
  fputc(')', stream);
}
