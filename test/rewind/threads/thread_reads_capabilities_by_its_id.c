// libcap-ng names the calling thread by its id, and not by 0.
// flags: -pthread
#include "../cases/check.h"

#include <linux/capability.h>
#include <pthread.h>
#include <sys/syscall.h>

static unsigned permitted_to(int id) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, id};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  CHECK(syscall(SYS_capget, &header, sets) == 0);
  return sets[0].permitted;
}

static void *compare(void *unused) {
  CHECK(permitted_to(gettid()) == permitted_to(0) && permitted_to(getpid()) == permitted_to(0));
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  first_byte(argv[1]);
  CHECK(pthread_create(&thread, NULL, compare, NULL) == 0 && pthread_join(thread, NULL) == 0);
  return 0;
}
