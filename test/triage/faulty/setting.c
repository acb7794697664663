// Prints what it finds around it, and exits with the first byte of its input.

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv) {
  const char *names[] = {"PARSER_MODE", "SERVICE_TOKEN", "DATABASE_URL", "TZ", "LD_PRELOAD"};
  for (int i = 0; i < 5; i++) printf("%s=%s\n", names[i], getenv(names[i]) ?: "");
  struct rlimit stack, memory;
  getrlimit(RLIMIT_STACK, &stack);
  getrlimit(RLIMIT_AS, &memory);
  printf("stack=%ld\nmemory=%ld\n", stack.rlim_cur, memory.rlim_cur);
  printf("folder=%s\nname=%s\nword=%s\n", getcwd(NULL, 0), argv[0], argc > 1 ? argv[1] : "");
  return getchar() & 63;
}
