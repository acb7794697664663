// No parent-death signal or handler of the server's shows, and the auxiliary vector follows envp.
// mode: fork-ok
#include "check.h"

#include <elf.h>
#include <signal.h>
#include <sys/prctl.h>

int main(int argc, char **argv, char **envp) {
  int death_signal = -1;
  struct sigaction action;
  CHECK(prctl(PR_GET_PDEATHSIG, &death_signal) == 0 && death_signal == 0);
  CHECK(sigaction(SIGRTMAX, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
  while (*envp) envp++;
  const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(envp + 1);
  while (entry->a_type != AT_NULL && entry->a_type != AT_PAGESZ) entry++;
  CHECK(entry->a_un.a_val == 4096);
  if (first_byte(argv[1]) == 0xa7) CHECK(execl("/bin/true", "true", (char *)NULL) == 0);
  return 0;
}
