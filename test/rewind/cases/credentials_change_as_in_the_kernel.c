// The input seeds a series of changes of user, group and capabilities. The exit status is a digest
// of every answer, so it equals a plain fork's only if the rules are the kernel's.
// user: root
// mode: vfs-only
#include "check.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static uint64_t state, digest;

static unsigned pick(unsigned count) {
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return (state >> 33) % count;
}

static long any_id(void) { return (const long[]){0, 0, 0, -1, -1, 5, 6}[pick(7)]; }
static long any_capability(void) {
  return (const long[]){CAP_SETUID, CAP_SETGID, CAP_KILL, 63}[pick(4)];
}

static void note(long value) { digest = digest * 1000003 + (value == -1 ? -errno : value); }

static long change_capabilities(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2];
  CHECK(syscall(SYS_capget, &header, sets) == 0);
  uint32_t *chosen[] = {&sets->effective, &sets->permitted, &sets->inheritable};
  uint32_t *set = chosen[pick(3)];
  *set ^= 1U << any_capability() % 32;
  return syscall(SYS_capset, &header, sets);
}

static long change(void) {
  static const long id_calls[] = {SYS_setuid, SYS_setreuid, SYS_setresuid,
                                  SYS_setgid, SYS_setregid, SYS_setresgid};
  long first = any_id(), second = any_id(), third = any_id(), capability = any_capability();
  switch (pick(12)) {
    case 0: return syscall(SYS_setgroups, pick(4), (gid_t[]){9, 3, 5});
    case 1: return prctl(PR_SET_KEEPCAPS, pick(3), 0, 0, 0);
    case 2: return prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
    case 3: return prctl(PR_CAP_AMBIENT, 1 + pick(4), capability, 0, 0);
    case 4:
    case 5:
    case 6: return change_capabilities();
    default: return syscall(id_calls[pick(6)], first, second, third);
  }
}

static void note_everything(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  uint32_t words[6 + 6 + 64] = {0};
  note(syscall(SYS_capget, &header, words));
  note(getresuid(words + 6, words + 7, words + 8));
  note(getresgid(words + 9, words + 10, words + 11));
  note(getgroups(64, words + 12));
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) note(words[i] & INT32_MAX);
  note(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_KILL, 0, 0));
}

int main(int argc, char **argv) {
  char input[64];
  state = first_byte(argv[1]) * 977 + read_input(argv[1], input, sizeof input);
  for (int i = 0; i < 24; i++) {
    note(change());
    note_everything();
  }
  return (int)(digest % 251);
}
